package io.gpuusher.core.workload.model;

import java.util.Optional;

/** The hub's answers that are already in memory. Asking never waits and starts no look-up. */
@FunctionalInterface
public interface ModelHub {
  ModelHub NONE = model -> Optional.empty();

  Optional<ModelFiles> known(ModelRef model);

  /** Why a look-up gave nothing, if one has been tried. */
  default Optional<String> failure(ModelRef model) {
    return Optional.empty();
  }
}
