package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.ImageRef;
import java.util.Optional;

/** Tells {@code usher doctor} and {@code usher explain} why an image's config was not read. */
@FunctionalInterface
public interface ImageLookups {
  /**
   * Returns why the image could not be read. The result is empty if the image was read, its
   * registry is not listed, or no look-up has ended yet.
   */
  Optional<String> failure(ImageRef image);

  /**
   * Returns the chart values that the service would need to read the image, if any are known to be
   * missing.
   */
  default Optional<String> missingSettings(ImageRef image) {
    return Optional.empty();
  }
}
