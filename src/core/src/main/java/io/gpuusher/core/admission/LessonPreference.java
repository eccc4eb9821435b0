package io.gpuusher.core.admission;

import io.gpuusher.core.filter.FailureRule;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.Requirement;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Shows lessons to those who read only a pod's affinity: a scheduler without the extender, and
 * Karpenter, which first tries a pod's heaviest preferred term as if it were required. A preferred
 * term cannot strand the pod when the lesson ends or the other nodes go away.
 */
final class LessonPreference {
  private LessonPreference() {}

  /** Returns the requirements that avoid the nodes that lessons cover. */
  static List<Requirement> of(
      PodInfo pod, Fleet fleet, boolean karpenter, Predicate<String> usableKey) {
    if (pod.requirements().lessons().own().isEmpty()
        && fleet.cluster().lessons().closingToAll().isEmpty()) {
      return List.of();
    }
    List<List<NodeState>> kinds =
        Stream.concat(
                DoubtedNodes.gpuNodesByKind(fleet),
                fleet.cluster().pools().values().stream()
                    .flatMap(pool -> pool.nodes().stream())
                    .map(node -> List.of(NodeState.empty(node))))
            .toList();
    var covered = new IdentityHashMap<GpuFacts, Boolean>();
    return DoubtedNodes.avoiding(
        kinds,
        usableKey,
        node ->
            covered.computeIfAbsent(
                node.facts(),
                facts ->
                    FailureRule.against(pod.requirements(), facts).stream()
                        .anyMatch(it -> !karpenter || !it.place().isNode())));
  }
}
