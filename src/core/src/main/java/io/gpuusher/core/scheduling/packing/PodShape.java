package io.gpuusher.core.scheduling.packing;

import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.needs.MinInterconnect;
import io.gpuusher.core.pod.Pod;

/**
 * All that packing knows of a pod: its requests, and the class that says which nodes it may use.
 */
record PodShape(String resource, long gpus, long cpuMilli, long memoryBytes, PodClass podClass) {
  static PodShape of(Pod pod, PodRequirements requirements) {
    String resource = pod.demand().mainResource();
    return new PodShape(
        resource,
        pod.demand().of(resource),
        pod.spec().cpuMilli(),
        pod.spec().memoryBytes(),
        PodClass.of(requirements, resource, pod.spec().constraints()));
  }

  boolean insistsOnNvLink() {
    return gpus > 1
        && podClass.requirements().needs().enforced()
        && podClass.requirements().needs().of(MinInterconnect.class).stream()
            .anyMatch(need -> need.interconnect() == Interconnect.NVLINK);
  }
}
