package io.gpuusher.core.admission;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeKinds;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.InstanceType;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.verdict.Effect;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Turns doubts about nodes into preferred node affinity, so that a scheduler that does not call the
 * extender still tries the safer nodes first.
 */
final class DoubtedNodes {
  /** The labels that many nodes share, in the order in which they are tried. */
  private static final List<String> KEYS =
      List.of(DiscoveryLabels.PRODUCT, DiscoveryLabels.DRIVER_BRANCH, InstanceType.LABEL);

  private static final List<Effect> LEVELS =
      List.of(Effect.LOW_DOUBT, Effect.MEDIUM_DOUBT, Effect.HIGH_DOUBT);
  private static final int WEIGHT = 30;

  private DoubtedNodes() {}

  /**
   * Returns one preferred term for each level of doubt. The terms add up, so a node scores lower
   * the more it is doubted.
   */
  static List<Mutation.Preference> preferences(
      PodRequirements requirements, Fleet fleet, NodeFilter filter, Predicate<String> usableKey) {
    List<List<NodeState>> open =
        gpuNodesByKind(fleet)
            .filter(kind -> filter.checkFacts(requirements, sampleOf(kind).facts()).fitsNow())
            .toList();

    return LEVELS.stream()
        .map(
            level ->
                avoiding(
                    open,
                    usableKey,
                    node -> !filter.checkFacts(requirements, node.facts()).isMilderThan(level)))
        .filter(terms -> !terms.isEmpty())
        .distinct()
        .map(terms -> new Mutation.Preference(WEIGHT, terms))
        .toList();
  }

  /**
   * Returns {@code NotIn} requirements that exclude the doubted nodes by label values that no other
   * node has. The result is empty if every node is doubted.
   *
   * @param kinds groups of nodes that agree in their facts and in {@link #KEYS}
   * @param usableKey whether the requirements may name a label
   */
  static List<Requirement> avoiding(
      List<List<NodeState>> kinds, Predicate<String> usableKey, Predicate<Node> doubted) {
    List<List<NodeState>> left = new ArrayList<>();
    List<Node> spared = new ArrayList<>();
    for (List<NodeState> kind : kinds) {
      if (doubted.test(sampleOf(kind))) {
        left.add(kind);
      } else {
        spared.add(sampleOf(kind));
      }
    }
    List<Requirement> terms = new ArrayList<>();
    if (spared.isEmpty()) {
      return terms;
    }
    for (String key : KEYS.stream().filter(usableKey).toList()) {
      LabelExclusion.of(key, left.stream().map(DoubtedNodes::sampleOf), spared.stream())
          .ifPresent(
              term -> {
                terms.add(term);
                left.removeIf(kind -> !term.matches(sampleOf(kind).labels()));
              });
    }
    if (usableKey.test(Node.HOSTNAME_LABEL)) {
      Stream<Node> named =
          left.stream().flatMap(List::stream).map(NodeState::node).limit(LabelExclusion.MAX_VALUES);
      LabelExclusion.of(Node.HOSTNAME_LABEL, named, spared.stream()).ifPresent(terms::add);
    }
    return terms;
  }

  /** Returns the groups that {@link #avoiding} takes, so that a pod costs no look at every node. */
  static Stream<List<NodeState>> gpuNodesByKind(Fleet fleet) {
    return fleet
        .kindsBy(Set.copyOf(KEYS))
        .map(NodeKinds.Kind::nodes)
        .filter(kind -> sampleOf(kind).isGpuNode());
  }

  private static Node sampleOf(List<NodeState> kind) {
    return kind.get(0).node();
  }
}
