package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.ImageRef;
import java.util.Optional;

/** What doctor says of the images that are not read. */
@FunctionalInterface
public interface ImageLookups {
  /** Why the image could not be read. Empty when it is known, unlisted or not yet asked for. */
  Optional<String> failure(ImageRef image);

  /** The chart's values that the service needs to read the image, if it is known to lack any. */
  default Optional<String> missingSettings(ImageRef image) {
    return Optional.empty();
  }
}
