package io.gpuusher.core.node;

import io.gpuusher.core.failure.Lesson;
import java.util.List;
import java.util.Set;

/**
 * Whether a node can start GPU containers at present, as part of its {@link GpuFacts}. Unlike the
 * hardware, all of this can be repaired.
 *
 * @param unhealthy why the agent's report takes the node out of use; empty if it does not
 * @param upgrade the GPU Operator's state while a driver upgrade keeps the node out of use;
 *     otherwise empty
 * @param withdrawn the number of units that the device plugin no longer offers
 * @param runtimeHandlers the handlers that the container runtime lists; empty if it lists none
 * @param lessons the lessons from failures on this particular node
 */
public record ServiceState(
    String unhealthy,
    String upgrade,
    long withdrawn,
    Set<String> runtimeHandlers,
    List<Lesson> lessons) {
  static final ServiceState IN_SERVICE = new ServiceState("", "", 0, Set.of(), List.of());

  ServiceState withLessons(List<Lesson> changed) {
    return new ServiceState(unhealthy, upgrade, withdrawn, runtimeHandlers, changed);
  }

  /**
   * Returns the state as a single DRA device has it, to which other withdrawn devices do no harm.
   */
  ServiceState withoutWithdrawn() {
    return new ServiceState(unhealthy, upgrade, 0, runtimeHandlers, lessons);
  }
}
