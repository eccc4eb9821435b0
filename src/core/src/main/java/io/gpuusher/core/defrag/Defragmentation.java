package io.gpuusher.core.defrag;

import io.gpuusher.core.pod.Pod;
import java.util.List;

/**
 * The answer of {@link Defragmenter}, which {@code usher defrag}, the doctor and the console show.
 *
 * @param plans in the order in which they must be carried out. Each assumes those before it.
 * @param unplaced the waiting pods that have no plan
 */
public record Defragmentation(List<Plan> plans, List<Unplaced> unplaced) {
  /**
   * A waiting pod that has no plan.
   *
   * @param reason why, as a clause in which "it" is the pod
   * @param needsNoMove whether the pod has room as it is, or is about to get some
   * @param details whole sentences that say why the pods on the nearest nodes stay there
   */
  public record Unplaced(Pod pod, String reason, boolean needsNoMove, List<String> details) {}

  public int moves() {
    return plans.stream().mapToInt(plan -> plan.moves().size()).sum();
  }
}
