package io.gpuusher.core.history;

import java.util.Map;

/**
 * What the history of a namespace says about one pod.
 *
 * @param smallestMemoryMiB the memory of the smallest GPU on which the pod's workload ran well, or
 *     0 if it has run well nowhere
 * @param ranWellOn the GPU models and driver branches, as {@code GpuFacts.modelAndBranch()} spells
 *     them, on which every GPU container of the pod ran well, each with the least memory in MiB
 *     that sufficed there
 * @param peak the most GPU memory that was measured for the same containers in this workload. A new
 *     revision has none, since it may load a larger model or use a larger batch
 */
public record PodHistory(long smallestMemoryMiB, Map<String, Long> ranWellOn, Peak peak) {
  public static final PodHistory NONE = new PodHistory(0, Map.of());

  /** Creates the history of a pod whose use of memory was never measured. */
  public PodHistory(long smallestMemoryMiB, Map<String, Long> ranWellOn) {
    this(smallestMemoryMiB, ranWellOn, Peak.NONE);
  }
}
