package io.gpuusher.core.admission;

import io.gpuusher.core.pod.Container;
import java.util.List;
import java.util.Map;

/**
 * The changes to how a pod's containers are run.
 *
 * @param runtimeClass the class to set; if empty, the pod keeps its own
 * @param confined the containers that must see no GPU beyond their allocation. One without GPUs
 *     gets {@code NVIDIA_VISIBLE_DEVICES=void}, and one with GPUs loses its own value of that
 *     variable.
 * @param driverCapabilities the new value of {@code NVIDIA_DRIVER_CAPABILITIES} for each container
 *     that needs one
 */
public record RuntimeChanges(
    String runtimeClass, List<Container> confined, Map<Container, String> driverCapabilities) {
  static final RuntimeChanges NONE = new RuntimeChanges("", List.of(), Map.of());
}
