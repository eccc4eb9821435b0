package io.gpuusher.core.needs;

import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.text.Words;

/** The weakest link allowed between the pod's GPUs. */
public record MinInterconnect(Interconnect interconnect) implements Condition {
  @Override
  public NeedKind kind() {
    return NeedKind.INTERCONNECT;
  }

  @Override
  public String value() {
    return Words.of(interconnect);
  }

  @Override
  public String what() {
    return value() + " between its GPUs";
  }

  /** It depends on which GPUs are free, so the node filter has a stage for it. */
  @Override
  public void check(GpuDemand demand, GpuFacts node, Findings findings) {}
}
