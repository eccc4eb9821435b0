package io.gpuusher.agent;

import org.jspecify.annotations.Nullable;

/**
 * One physical GPU, as nvidia-smi describes it. Unknown text values are empty.
 *
 * @param problem what is wrong with the GPU, or empty if it is healthy
 * @param lost whether nvidia-smi can no longer reach the GPU at all
 */
record Gpu(int index, String uuid, Facts facts, String problem, boolean lost) {
  /** The GPU's model and configuration. {@code memoryMiB} is zero when it is unknown. */
  record Facts(
      String model,
      String capability,
      long memoryMiB,
      String driver,
      @Nullable Boolean persistenceMode) {
    static final Facts UNKNOWN = new Facts("", "", 0, "", null);
  }

  boolean healthy() {
    return problem.isEmpty();
  }

  Gpu lost(String why) {
    return new Gpu(index, uuid, facts, why, true);
  }

  Gpu at(int otherIndex) {
    return new Gpu(otherIndex, uuid, facts, problem, lost);
  }
}
