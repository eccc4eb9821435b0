package io.gpuusher.core.workload.image;

import java.util.Optional;

/**
 * Gives needs inference the image configs that are already cached. A call never waits and starts no
 * look-up.
 */
@FunctionalInterface
public interface ImageConfigs {
  ImageConfigs NONE = image -> Optional.empty();

  Optional<ImageConfig> known(ImageRef image);

  /** Returns why {@link #known} has no config, in words that follow "the image was not read:". */
  default String whyUnknown(ImageRef image) {
    return "look-ups are off";
  }
}
