package io.gpuusher.core.scheduling.packing;

import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.NodeConstraints;
import java.util.Map;

/** The nodes that a pod may use, whatever is free there. */
record PodClass(PodRequirements ask, NodeConstraints constraints) {
  /**
   * Pods that differ only in their images, or in how many GPUs above one they ask for, share a
   * reach.
   */
  static PodClass of(PodRequirements ask, String resource, NodeConstraints own) {
    long widest = Math.min(2, ask.demand().widest());
    long total = Math.min(2, ask.demand().total());
    return new PodClass(
        new PodRequirements(
            ask.needs().anonymous(),
            new GpuDemand(
                Map.of(resource, total), total, widest, ask.demand().claimed().unallocated()),
            ask.runtimeHandler(),
            ask.lessons()),
        new NodeConstraints(own.selector(), own.terms(), own.tolerations(), false, false));
  }
}
