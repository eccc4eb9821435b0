package io.gpuusher.core.needs;

import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.text.Words;

/** Requires that the pod's GPUs be connected by this kind of link or a faster one. */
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

  /**
   * Does nothing. The links that a pod gets depend on which GPUs are free, so the node filter
   * checks this need in a stage of its own.
   */
  @Override
  public void check(GpuDemand demand, GpuFacts node, Findings findings) {}
}
