package io.gpuusher.core.scheduling.packing;

import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.needs.MinInterconnect;
import io.gpuusher.core.pod.Pod;

/**
 * All that packing knows of a pod: its requests, and the class that says which nodes it may use.
 */
record PodShape(String resource, long gpus, long cpuMilli, long memoryBytes, PodClass reach) {
  static PodShape of(Pod pod, PodRequirements ask) {
    String resource = pod.demand().mainResource();
    return new PodShape(
        resource,
        pod.demand().of(resource),
        pod.spec().cpuMilli(),
        pod.spec().memoryBytes(),
        PodClass.of(ask, resource, pod.spec().constraints()));
  }

  boolean insistsOnNvLink() {
    return gpus > 1
        && reach.ask().needs().enforced()
        && reach.ask().needs().of(MinInterconnect.class).stream()
            .anyMatch(need -> need.interconnect() == Interconnect.NVLINK);
  }
}
