package io.gpuusher.core.admission;

import io.gpuusher.core.filter.FailureRule;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Requirement;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.stream.Stream;

/**
 * Shows lessons to those who read only a pod's affinity: a scheduler without the extender, and
 * Karpenter, which first tries a pod's heaviest preferred term as if it were required. A preferred
 * term cannot strand the pod when the lesson ends or the other nodes go away.
 */
final class LessonPreference {
  private static final int WEIGHT = 100;

  private LessonPreference() {}

  /** Returns one term that avoids the nodes that lessons cover, or none if no lesson applies. */
  static List<Mutation.Preference> of(PodInfo pod, Fleet fleet, boolean hasExtender) {
    boolean karpenter = !UnfitNodes.mayNameNodes(fleet);
    boolean anyLesson =
        !pod.ask().lessons().own().isEmpty() || !fleet.cluster().lessons().closingToAll().isEmpty();
    if (!anyLesson || (hasExtender && !karpenter)) {
      return List.of();
    }
    List<Node> nodes =
        Stream.concat(
                fleet.gpuNodes().map(NodeState::node),
                fleet.cluster().pools().values().stream().flatMap(pool -> pool.nodes().stream()))
            .toList();
    var covered = new IdentityHashMap<GpuFacts, Boolean>();
    List<Requirement> terms =
        DoubtedNodes.avoiding(
            nodes,
            !karpenter,
            node ->
                covered.computeIfAbsent(
                    node.facts(),
                    facts ->
                        FailureRule.against(pod.ask(), facts).stream()
                            .anyMatch(it -> !karpenter || !it.place().isNode())));
    return terms.isEmpty() ? List.of() : List.of(new Mutation.Preference(WEIGHT, terms));
  }
}
