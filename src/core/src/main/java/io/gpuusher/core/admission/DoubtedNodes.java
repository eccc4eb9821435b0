package io.gpuusher.core.admission;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.InstanceType;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.verdict.Effect;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Turns doubts about nodes into preferred node affinity, so that a scheduler that does not call the
 * extender still tries the safer nodes first.
 */
final class DoubtedNodes {
  private static final List<String> KEYS =
      List.of(
          DiscoveryLabels.PRODUCT,
          DiscoveryLabels.DRIVER_BRANCH,
          InstanceType.LABEL,
          Node.HOSTNAME_LABEL);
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
    List<Node> open =
        fleet
            .gpuNodes()
            .map(NodeState::node)
            .filter(node -> filter.checkFacts(requirements, node.facts()).fitsNow())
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
   * @param usableKey whether the requirements may name a label
   */
  static List<Requirement> avoiding(
      List<Node> nodes, Predicate<String> usableKey, Predicate<Node> doubted) {
    List<Node> left =
        nodes.stream().filter(doubted).collect(Collectors.toCollection(ArrayList::new));
    List<Requirement> terms = new ArrayList<>();
    if (left.size() == nodes.size()) {
      return terms;
    }
    for (String key : KEYS.stream().filter(usableKey).toList()) {
      LabelExclusion.of(key, left.stream(), nodes.stream().filter(doubted.negate()))
          .ifPresent(
              term -> {
                terms.add(term);
                left.removeIf(node -> !term.matches(node.labels()));
              });
    }
    return terms;
  }
}
