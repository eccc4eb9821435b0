package io.gpuusher.core.scheduling;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Preferences;
import io.gpuusher.core.scheduling.cache.AssumedPods;
import io.gpuusher.core.scheduling.cache.NodeInfo;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * Finds the nodes that satisfy a pod's own {@link Preferences} best, for {@link Nominator}.
 *
 * <p>A node is preferred only if no candidate does better by any single preference. Each of the
 * pod's terms then gives that node its highest score, whatever the weights of the terms and of
 * kube-scheduler's plugins are. Where the preferences disagree, no node is preferred and the
 * scheduler decides.
 */
final class PreferredNodes {
  private final Pod pod;
  private final List<NodeInfo> candidates;
  private final Fleet fleet;
  private final AssumedPods assumed;
  private final BitSet preferred = new BitSet();

  private PreferredNodes(Pod pod, List<NodeInfo> candidates, Fleet fleet, AssumedPods assumed) {
    this.pod = pod;
    this.candidates = candidates;
    this.fleet = fleet;
    this.assumed = assumed;
    preferred.set(0, candidates.size());
  }

  /** Returns the positions of the preferred candidates. */
  static BitSet among(List<NodeInfo> candidates, Pod pod, Fleet fleet, AssumedPods assumed) {
    var choice = new PreferredNodes(pod, candidates, fleet, assumed);
    Preferences preferences = pod.spec().constraints().preferences();
    if (!preferences.nodes().isEmpty()) {
      choice.keepLeast(node -> -weightOf(node, preferences.nodes()));
    }
    preferences.spreads().forEach(choice::keepEmptiestDomains);
    return choice.preferred;
  }

  private static long weightOf(Node node, List<Preferences.NodeTerm> terms) {
    long weight = 0;
    for (Preferences.NodeTerm preference : terms) {
      weight += preference.term().matches(node.name(), node.labels()) ? preference.weight() : 0;
    }
    return weight;
  }

  /**
   * Keeps the candidates whose domain has the fewest of the selected pods. A node without the
   * topology key counts as empty for an anti-affinity. For spread constraints, a node that lacks
   * the key of any of them is the worst.
   */
  private void keepEmptiestDomains(Preferences.Spread spread) {
    Predicate<Pod> isSelected =
        other ->
            spread.pods().namespacesFrom(pod.namespace()).contains(other.namespace())
                && spread.counts(other.labels(), pod.labels());
    if (assumed.anyUnpredictable(isSelected)) {
      // The scheduler knows which node such a pod has got, and Usher does not yet.
      preferred.clear();
      return;
    }
    Map<String, Integer> podsByDomain = podsByDomain(spread, isSelected);
    keepLeast(
        node -> {
          if (spread.isConstraint() && !hasKeysOfAllConstraints(node)) {
            return Long.MAX_VALUE;
          }
          String domain = node.labels().get(spread.topologyKey());
          return domain == null ? 0 : podsByDomain.getOrDefault(domain, 0);
        });
  }

  /**
   * Counts the pods that the term selects, whether they are bound or on their way to a node. As in
   * kube-scheduler, an anti-affinity counts them all. A spread constraint leaves out terminating
   * pods, and the pods on nodes that the pod's own selector or affinity rules out.
   */
  private Map<String, Integer> podsByDomain(Preferences.Spread spread, Predicate<Pod> isSelected) {
    Map<String, Integer> counts = new HashMap<>();
    BiConsumer<String, Integer> count =
        (name, pods) ->
            fleet
                .node(name)
                .map(NodeState::node)
                .filter(node -> !spread.isConstraint() || countsForConstraints(node))
                .map(node -> node.labels().get(spread.topologyKey()))
                .ifPresent(domain -> counts.merge(domain, pods, Integer::sum));
    for (String namespace : Set.copyOf(spread.pods().namespacesFrom(pod.namespace()))) {
      fleet
          .boundPods()
          .forEachNode(
              namespace,
              labels -> spread.counts(labels, pod.labels()),
              !spread.isConstraint(),
              count);
    }
    assumed.forEachExpected(
        (other, nodeInfo) -> {
          if (isSelected.test(other)) {
            count.accept(nodeInfo.name(), 1);
          }
        });
    return counts;
  }

  private boolean countsForConstraints(Node node) {
    return hasKeysOfAllConstraints(node)
        && pod.spec().constraints().selects(node.name(), node.labels());
  }

  private boolean hasKeysOfAllConstraints(Node node) {
    for (Preferences.Spread spread : pod.spec().constraints().preferences().spreads()) {
      if (spread.isConstraint() && !node.labels().containsKey(spread.topologyKey())) {
        return false;
      }
    }
    return true;
  }

  private void keepLeast(ToLongFunction<Node> cost) {
    long[] costs = candidates.stream().map(it -> it.state().node()).mapToLong(cost).toArray();
    long least = Arrays.stream(costs).min().orElse(0);
    for (int at = 0; at < costs.length; at++) {
      if (costs[at] > least) {
        preferred.clear(at);
      }
    }
  }
}
