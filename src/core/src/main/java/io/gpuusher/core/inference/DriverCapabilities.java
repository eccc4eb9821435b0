package io.gpuusher.core.inference;

import io.gpuusher.core.pod.Container;
import io.gpuusher.core.workload.image.CudaVariables;
import java.util.Map;
import java.util.Optional;

/**
 * Computes {@code NVIDIA_DRIVER_CAPABILITIES} for a container that encodes video. NVIDIA's runtime
 * mounts the encoder's library only if that variable includes {@code video}.
 */
final class DriverCapabilities {
  private DriverCapabilities() {}

  /**
   * Returns the variable's value with {@code video} added. The result is empty if the container
   * already has that capability, or takes the variable from a source that Usher cannot read.
   */
  static Optional<String> withVideo(
      Container container, boolean imageRead, Map<String, String> imageEnv) {
    String fallback = imageRead ? "compute,utility" : "compute,graphics,utility";
    String value =
        container
            .env()
            .getOrDefault(
                CudaVariables.DRIVER_CAPABILITIES,
                imageEnv.getOrDefault(CudaVariables.DRIVER_CAPABILITIES, fallback));
    return value.isBlank() || value.contains("all") || value.contains("video")
        ? Optional.empty()
        : Optional.of(value + ",video");
  }
}
