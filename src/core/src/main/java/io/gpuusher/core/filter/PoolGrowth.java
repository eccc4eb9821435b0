package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Predicts whether an autoscaler will add a node for a pod, by the autoscaler's own rule.
 *
 * <p>An autoscaler never calls the extender. It adds no node while some node has room for the pod
 * and passes its affinity and tolerations, even if the extender refuses that node.
 */
public final class PoolGrowth {
  private PoolGrowth() {}

  public static String describe(List<String> pools) {
    return "Karpenter can add a node from the "
        + (pools.size() == 1 ? "pool " : "pools ")
        + Text.plain(Phrases.some(pools, 3), 200);
  }

  /** Returns the pools from which Karpenter would add a node that fits the pod. */
  public static List<String> poolsFor(TrackedPod tracked, Fleet fleet, NodeFilter filter) {
    PodInfo pod = PodInfo.of(fleet, tracked);
    List<String> pools = filter.poolsFor(pod, fleet);
    return pools.isEmpty() || nodeCountedOn(pod, fleet, filter).isPresent() ? List.of() : pools;
  }

  /**
   * Says which refused node keeps an autoscaler from adding another, if no node fits the pod now.
   */
  public static Optional<String> obstacle(TrackedPod tracked, Fleet fleet, NodeFilter filter) {
    PodInfo pod = PodInfo.of(fleet, tracked);
    return nodeCountedOn(pod, fleet, filter)
        .filter(node -> filter.checkAll(pod, fleet).stream().noneMatch(PoolGrowth::canTakeNow))
        .map(
            node ->
                "an autoscaler adds no node while it expects the pod on "
                    + Text.plain(node.name(), 100)
                    + ", which has room and which only GPU Usher refuses");
  }

  private static boolean canTakeNow(NodeFilter.Judged nodes) {
    return nodes.verdict().objections().stream()
        .allMatch(it -> it.code().equals(ReasonCode.SCHEDULER_WAITS));
  }

  private static Optional<NodeState> nodeCountedOn(PodInfo pod, Fleet fleet, NodeFilter filter) {
    if (pod.pod().isBound() || pod.pod().demand().isAllClaimed()) {
      return Optional.empty();
    }
    boolean karpenter = !fleet.cluster().pools().isEmpty();
    Predicate<NodeState> isAutoscaled =
        state -> karpenter || NodePool.nameLabelOf(state.node()).isPresent();
    // Admission's affinity usually excludes all that the extender refuses, and then no node's room
    // matters.
    if (NodeFilter.representatives(pod, fleet)
        .noneMatch(isAutoscaled.and(it -> it.node().admits(pod.pod().spec().constraints())))) {
      return Optional.empty();
    }
    return filter.checkAll(pod, fleet).stream()
        .filter(
            it ->
                it.verdict().reasons().stream()
                    .anyMatch(reason -> isHiddenRefusal(reason, karpenter)))
        .map(NodeFilter.Judged::first)
        .filter(isAutoscaled)
        .filter(state -> state.node().isGpuNode() && state.free().holds(pod.amounts()))
        .filter(state -> state.node().admits(pod.pod().spec().constraints()))
        .findFirst();
  }

  /**
   * Karpenter sees a lesson in the pod's preferred affinity. Where it cannot, {@link LastResort}
   * turns the lesson's refusal into a doubt.
   */
  private static boolean isHiddenRefusal(Reason reason, boolean karpenter) {
    return reason.effect().compareTo(Effect.WAITS) >= 0
        && ReasonCode.OF_THE_EXTENDER.contains(reason.code())
        && !(karpenter && reason.code().equals(ReasonCode.FAILED_HERE_BEFORE));
  }
}
