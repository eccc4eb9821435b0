package io.gpuusher.core.filter;

import io.gpuusher.core.failure.Lesson;
import java.util.List;

/**
 * The lessons that concern one pod, with what the rest of the fleet means for them.
 *
 * @param own those of the pod's namespace. Those that close a node to all are in the node's facts
 * @param lastResort lessons would leave the pod nowhere to go, so they doubt and do not refuse
 * @param roomiestMiB the memory of the fleet's largest GPU if the pod has run out of memory; else 0
 */
public record AppliedLessons(List<Lesson> own, boolean lastResort, long roomiestMiB) {
  public static final AppliedLessons NONE = new AppliedLessons(List.of(), false, 0);

  /** The same lessons as doubts, for a choice that cannot be changed when a lesson ends. */
  public AppliedLessons asDoubts() {
    return new AppliedLessons(own, true, roomiestMiB);
  }

  public AppliedLessons withoutNodeFaults() {
    return new AppliedLessons(
        own.stream().filter(it -> !it.isNodeFault()).toList(), lastResort, roomiestMiB);
  }
}
