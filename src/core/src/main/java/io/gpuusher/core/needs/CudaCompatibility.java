package io.gpuusher.core.needs;

/**
 * The {@code cuda-compatibility} setting, which says whether a pod may go to a node whose driver is
 * older than the image's CUDA version. {@link MinCuda} applies it.
 */
public enum CudaCompatibility {
  /**
   * An older driver is accepted, with a low doubt, where {@link OlderDrivers} has evidence for it.
   */
  AUTO,
  STRICT,
  RELAXED
}
