package io.gpuusher.core.scheduling.packing;

import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.NodeConstraints;
import java.util.Map;

/**
 * The part of a pod that decides which nodes it may use, whatever is free on them. Pods of one
 * class are eligible for the same nodes.
 */
record PodClass(PodRequirements requirements, NodeConstraints constraints) {
  /**
   * Drops what does not affect eligibility, so that few classes remain. The source of each need is
   * dropped, and any number of GPUs above one counts as two, so pods of two and of eight GPUs can
   * share a class.
   */
  static PodClass of(PodRequirements requirements, String resource, NodeConstraints own) {
    long widest = Math.min(2, requirements.demand().widest());
    long total = Math.min(2, requirements.demand().total());
    return new PodClass(
        new PodRequirements(
            requirements.needs().anonymous(),
            new GpuDemand(
                Map.of(resource, total),
                total,
                widest,
                requirements.demand().claimed().unallocated()),
            requirements.runtimeHandler(),
            requirements.lessons()),
        own.onNodesAlone());
  }
}
