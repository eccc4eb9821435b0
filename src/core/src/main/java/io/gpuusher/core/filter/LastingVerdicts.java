package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.Verdict;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Judges nodes for one pod by what will still hold when the pods on them have gone. Whoever writes
 * something that cannot be changed later, such as required node affinity, must go by these
 * verdicts. An instance belongs to one thread.
 */
public final class LastingVerdicts {
  /** These refusals may end while the pod waits. */
  private static final Set<ReasonCode> PASSING =
      Set.of(
          ReasonCode.FACT_UNKNOWN,
          ReasonCode.GPU_UNHEALTHY,
          ReasonCode.DRIVER_UPGRADING,
          ReasonCode.GPU_RUNTIME_BROKEN);

  private final PodInfo pod;
  private final Fleet fleet;
  private final NodeFilter filter;
  private final LinkForecasts links = new LinkForecasts();
  private final Map<String, Boolean> lacksNvLink = new HashMap<>();

  public LastingVerdicts(TrackedPod tracked, Fleet fleet, NodeFilter filter) {
    this(PodInfo.of(fleet, tracked), fleet, filter);
  }

  public LastingVerdicts(PodInfo taught, Fleet fleet, NodeFilter filter) {
    this.pod = taught.with(taught.requirements().lessons().withoutNodeFaults());
    this.fleet = fleet;
    this.filter = filter;
  }

  /** Returns the pod, without the lessons about faults of a node, which end by themselves. */
  public PodInfo pod() {
    return pod;
  }

  /** Returns what the extender would say of the node today if it were empty. */
  public Verdict whenEmpty(Node node) {
    return filter.checkGpus(
        pod, node.facts(), pod.promise() == null ? null : links.occupancy(NodeState.empty(node)));
  }

  /** Returns the reasons for which the node will still be refused, however long the pod waits. */
  public Set<ReasonCode> refusals(Node node) {
    Set<ReasonCode> codes = new HashSet<>();
    whenEmpty(node).objections().forEach(reason -> codes.add(reason.code()));
    codes.removeAll(PASSING);
    if (lacksConnector(node)) {
      codes.add(ReasonCode.INTERCONNECT_TOO_WEAK);
    }
    return codes;
  }

  /** Returns whether the pod needs NVLink, and the node's GPU model has no connector for it. */
  public boolean lacksConnector(Node node) {
    String model = node.facts().model();
    return model != null
        && pod.promise() == Interconnect.NVLINK
        && lacksNvLink.computeIfAbsent(model, fleet.catalogue()::lacksNvLink)
        && !whenEmpty(node).objections().isEmpty();
  }
}
