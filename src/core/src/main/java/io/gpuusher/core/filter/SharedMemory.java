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

/** The memory needs of the pods on time-sliced or MPS cards add up. */
public final class SharedMemory {
  private SharedMemory() {}

  /**
   * What the pod is sure to take of a shared card on the node; zero where it has a card to itself.
   */
  public static long takenMiB(TrackedPod pod, GpuFacts node) {
    return need(pod, node).map(need -> ((MinMemory) need.condition()).takenMiB()).orElse(0L);
  }

  /**
   * The kubelet chooses among several cards, so only what none could hold has to wait.
   *
   * @param assumedMiB what pods that are not bound yet will take there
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
