package io.gpuusher.core.inference;

import io.gpuusher.core.pod.Container;
import io.gpuusher.core.workload.image.CudaVariables;
import java.util.Map;
import java.util.Optional;

/** NVIDIA's runtime mounts the encoder's library only for the driver capability {@code video}. */
final class DriverCapabilities {
  private DriverCapabilities() {}

  /** Empty where the container has it, or takes its value from a place that we cannot read. */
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
