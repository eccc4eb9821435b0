package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.AffinityPlanner;
import io.gpuusher.core.admission.affinity.Autoscaler;
import io.gpuusher.core.admission.affinity.TermChanges;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Requirement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Chooses the preferred node affinity, which carries lessons and doubts.
 *
 * @param pod the pod with only its author's affinity
 * @param required the required affinity that the pod is going to get
 */
record PreferredTerms(
    PodInfo pod, TermChanges required, AffinityPlanner planner, Fleet fleet, NodeFilter filter) {
  private static final int HEAVIEST = 100;

  List<Mutation.Preference> choose(boolean hasExtender) {
    boolean karpenter = planner.autoscaler(fleet) == Autoscaler.KARPENTER;
    Predicate<String> usableKey =
        key -> planner.mayPrefer(key, fleet) && !(karpenter && key.equals(Node.HOSTNAME_LABEL));
    List<Requirement> lessons =
        karpenter || !hasExtender
            ? LessonPreference.of(pod, fleet, karpenter, usableKey)
            : List.of();
    List<Requirement> doubts =
        karpenter || hasExtender
            ? planner.avoidingDoubts(pod.requirements().needs(), pod.pod().demand(), fleet)
            : List.of();

    // Karpenter applies one term at a time, from the heaviest. So the first term holds both kinds,
    // and the second holds the lessons in case no node can avoid both.
    List<Mutation.Preference> terms = new ArrayList<>();
    Stream.of(Stream.concat(lessons.stream(), doubts.stream()).toList(), lessons)
        .distinct()
        .filter(
            term -> !term.isEmpty() && (karpenter ? isSafeForKarpenter(term) : isMetByANode(term)))
        .forEach(term -> terms.add(new Mutation.Preference(HEAVIEST - terms.size(), term)));
    if (!hasExtender) {
      var requirements = new PodRequirements(pod.requirements().needs(), pod.pod().demand(), "");
      terms.addAll(DoubtedNodes.preferences(requirements, fleet, filter, usableKey));
    }
    return List.copyOf(terms);
  }

  private boolean isMetByANode(List<Requirement> term) {
    return fleet.gpuNodes().anyMatch(state -> matches(term, state.node()));
  }

  /**
   * When a pod does not fit, Karpenter drops all its required terms but the last before it drops a
   * preferred one. So a preference that no pool can meet would cost the pod its other terms.
   */
  private boolean isSafeForKarpenter(List<Requirement> term) {
    NodeConstraints own = pod.pod().spec().constraints();
    NodeConstraints constraints = own.with(required.applyTo(own.terms()), own.tolerations());
    return constraints.terms().size() <= 1
        || fleet.cluster().pools().values().stream()
            .anyMatch(
                pool ->
                    pool.nodes().stream()
                        .anyMatch(
                            node ->
                                matches(term, node)
                                    && node.allocatable().holds(pod.amounts())
                                    && constraints.untolerated(node.taints()).isEmpty()
                                    && pool.canLabel(node, constraints)));
  }

  private static boolean matches(List<Requirement> term, Node node) {
    return Requirement.allMatch(term, node.labels());
  }
}
