package io.gpuusher.core.workload.image;

import java.util.Optional;

/** The image configs that are already in memory. Asking never waits and starts no look-up. */
@FunctionalInterface
public interface ImageConfigs {
  ImageConfigs NONE = image -> Optional.empty();

  Optional<ImageConfig> known(ImageRef image);

  /** Why {@link #known} has nothing, in words that follow "the image was not read:". */
  default String whyUnknown(ImageRef image) {
    return "look-ups are off";
  }
}
