package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Certainty;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Keeps the pods on time-sliced or MPS cards from needing more memory than the cards have.
 * Kubernetes counts only the replicas of such a card, so nothing else adds up their memory.
 */
public final class SharedMemory {
  private SharedMemory() {}

  /**
   * Returns the memory that the pod is sure to take on a shared card of the node, or zero if it
   * would not share a card.
   */
  public static long takenMiB(TrackedPod pod, GpuFacts node) {
    return need(pod, node).map(need -> ((MinMemory) need.condition()).takenMiB()).orElse(0L);
  }

  /**
   * Makes the pod wait if the node's shared cards together have too little memory left. Usher
   * cannot tell which card the kubelet will choose, so it checks only the sum.
   *
   * @param assumedMiB the memory of the pods that are being scheduled to the node but are not yet
   *     seen bound
   */
  static List<Reason> check(PodInfo pod, NodeState state, long assumedMiB) {
    GpuFacts node = state.node().facts();
    Need need = node.sharedCards().count() == 0 ? null : need(pod.tracked(), node).orElse(null);
    MemoryRange card = node.memory();
    if (need == null || card == null) {
      return List.of();
    }
    long own = takenMiB(pod.tracked(), node);
    long taken = assumedMiB + state.pods().stream().mapToLong(other -> takenMiB(other, node)).sum();
    return own > card.mostMiB() || own + taken <= card.mostMiB() * node.sharedCards().count()
        ? List.of()
        : List.of(
            new Reason(
                ReasonCode.GPU_MEMORY_IN_USE,
                Effect.WAITS,
                need.describe(),
                "shared cards whose other pods need too much of their memory",
                "wait for those pods to end, or lower gpu-usher.io/min-gpu-memory"));
  }

  private static Optional<Need> need(TrackedPod pod, GpuFacts node) {
    return pod.needs().all().stream()
        .filter(
            need ->
                need.condition() instanceof MinMemory
                    && need.certainty() != Certainty.LIKELY
                    && node.sharingOf(pod.pod().demand().mainResource()).isReplicated())
        .max(Comparator.comparingLong(need -> ((MinMemory) need.condition()).takenMiB()));
  }
}
