package io.gpuusher.core.needs;

import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.history.Peak;
import io.gpuusher.core.history.PodHistory;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.verdict.Effect;
import java.util.Map;
import java.util.Optional;

/**
 * Prefers GPUs with this much memory, where nothing shows that the pod fails with less. This
 * condition only ranks nodes, and never gives a high doubt.
 */
public record PreferredMemory(MemorySize size, Basis basis) implements Condition {
  private static final String BASIS = "basis";

  /**
   * Labels and the agent differ by a few percent on the memory of the same card, so a GPU with this
   * fraction of the remembered size counts as equally large.
   */
  static final double SAME_CARD = 0.93;

  /** Why the pod prefers this amount of memory. */
  public enum Basis {
    /** The smallest GPU on which the pod's workload has run well had this much memory. */
    HISTORY,
    /** The peak that the agent measured for the pod's containers fits into this, with a margin. */
    PEAK,
    /** The pod serves or trains a model whose size is not known. */
    UNKNOWN,
    /**
     * The pod's model takes this much, unless it is offloaded to the CPU or spread over other pods.
     */
    ESTIMATE
  }

  /**
   * Returns the size that a pod's measured peak calls for, or empty if the smallest GPU on which
   * its workload ran well stands. The peak can lower that size, and can raise it again, but never
   * beyond the largest GPU on which the same containers ran well.
   */
  public static Optional<PreferredMemory> ofPeak(PodHistory history) {
    long smallestMiB = history.smallestMemoryMiB();
    long largestMiB = history.ranWellOn().values().stream().max(Long::compare).orElse(0L);
    long mostMiB = (long) (largestMiB * SAME_CARD);
    Peak peak = history.peak();
    return peak.enoughBelow(smallestMiB)
        .or(
            () ->
                peak.enoughAbove(smallestMiB, largestMiB)
                    .filter(size -> mostMiB > smallestMiB)
                    .map(size -> size.mib() > mostMiB ? MemorySize.parse(mostMiB + "Mi") : size))
        .map(size -> new PreferredMemory(size, Basis.PEAK));
  }

  static PreferredMemory read(String value, Map<String, String> options) {
    return new PreferredMemory(
        MemorySize.parse(value), Words.parse(Basis.class, options.getOrDefault(BASIS, "")));
  }

  @Override
  public NeedKind kind() {
    return NeedKind.PREFERRED_GPU_MEMORY;
  }

  @Override
  public String value() {
    return size.text();
  }

  @Override
  public Map<String, String> options() {
    return Map.of(BASIS, Words.of(basis));
  }

  @Override
  public String what() {
    return switch (basis) {
      case HISTORY -> size + " of GPU memory, the least with which its workload has run well";
      case PEAK -> size + " of GPU memory, which is its measured peak with a margin";
      case UNKNOWN -> "a large GPU, since its model cannot be sized";
      case ESTIMATE -> size + " of GPU memory to hold its whole model";
    };
  }

  @Override
  public void check(GpuDemand demand, GpuFacts node, Findings findings) {
    Optional<MemoryRange> memory = node.memoryOf(demand.mainResource());
    long offeredMiB = memory.map(MemoryRange::mostMiB).orElse(0L);
    if (offeredMiB < size.mib() * (basis == Basis.HISTORY ? SAME_CARD : 1)) {
      findings.lacksMemory(
          basis == Basis.HISTORY || basis == Basis.PEAK ? Effect.MEDIUM_DOUBT : Effect.LOW_DOUBT,
          memory.map(it -> it + " per GPU").orElse("GPUs of unknown memory"),
          "if smaller GPUs will do, state the real need in the annotation gpu-usher.io/min-gpu-memory",
          size.mib() - offeredMiB);
    }
  }

  @Override
  public boolean covers(Condition other) {
    return other instanceof PreferredMemory less
        && basis == less.basis
        && size.mib() >= less.size.mib();
  }
}
