package io.gpuusher.core.needs;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.verdict.ReasonCode;

/**
 * Requires GPUs that are not shared, for a job that starts one process for each GPU. Two replicas
 * of a shared GPU may be the same card, on which the processes cannot form a group.
 */
public record SeparateGpus() implements Condition {
  @Override
  public NeedKind kind() {
    return NeedKind.SEPARATE_GPUS;
  }

  @Override
  public String value() {
    return "true";
  }

  @Override
  public String what() {
    return "separate GPUs";
  }

  @Override
  public void check(GpuDemand demand, GpuFacts node, Findings findings) {
    demand.byResource().keySet().stream()
        .map(node::sharingOf)
        .filter(sharing -> sharing != Sharing.NONE)
        .findFirst()
        .ifPresent(
            sharing ->
                findings.unmet(
                    ReasonCode.SHARED_GPU, sharing.describe(), "use a node with whole GPUs"));
  }
}
