package io.gpuusher.core.filter;

import io.gpuusher.core.failure.Lesson;
import java.util.List;

/**
 * The lessons from earlier failures that concern one pod, and how strictly {@link FailureRule}
 * applies them.
 *
 * @param own the lessons of the pod's namespace. A lesson that closes a node to every namespace is
 *     in that node's facts instead.
 * @param lastResort true if the lessons would leave the pod no node, so that they only doubt nodes
 *     and refuse none
 * @param roomiestMiB the memory of the fleet's largest GPU if the pod has run out of memory, and
 *     otherwise 0
 */
public record AppliedLessons(List<Lesson> own, boolean lastResort, long roomiestMiB) {
  public static final AppliedLessons NONE = new AppliedLessons(List.of(), false, 0);

  /**
   * Returns the same lessons as doubts. A choice that cannot be undone when a lesson ends, such as
   * a pod's affinity, must not rest on their refusals.
   */
  public AppliedLessons asDoubts() {
    return new AppliedLessons(own, true, roomiestMiB);
  }

  public AppliedLessons withoutNodeFaults() {
    return new AppliedLessons(
        own.stream().filter(it -> !it.isNodeFault()).toList(), lastResort, roomiestMiB);
  }
}
