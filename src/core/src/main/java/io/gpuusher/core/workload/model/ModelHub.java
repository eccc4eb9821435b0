package io.gpuusher.core.workload.model;

import java.util.Optional;

/**
 * Gives needs inference the model hub's answers that are already cached. A call never waits and
 * starts no look-up.
 */
@FunctionalInterface
public interface ModelHub {
  ModelHub NONE = model -> Optional.empty();

  Optional<ModelFiles> known(ModelRef model);

  /** Returns why the look-up of a model failed, if one has been tried. */
  default Optional<String> failure(ModelRef model) {
    return Optional.empty();
  }
}
