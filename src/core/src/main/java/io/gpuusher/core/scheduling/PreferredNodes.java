package io.gpuusher.core.scheduling;

import io.gpuusher.core.fleet.Fleet;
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
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * Finds the nodes that satisfy a pod's own {@link Preferences} best, for {@link Nominator}.
 *
 * <p>A node is preferred only if no candidate does better by any single preference. Each of
 * kube-scheduler's score plugins then gives that node its highest score, whatever the weights of
 * the plugins are. Where the preferences disagree, no node is preferred and the scheduler decides.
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
   * A node without the topology key is the best for an anti-affinity, and the worst for a spread
   * constraint. So such a node is never preferred, and beside one only an empty domain is.
   */
  private void keepEmptiestDomains(Preferences.Spread spread) {
    Map<String, Integer> podsByDomain = podsByDomain(spread);
    var withoutKey = new BitSet();
    var pods = new long[candidates.size()];
    for (int at = 0; at < pods.length; at++) {
      String domain = candidates.get(at).state().node().labels().get(spread.topologyKey());
      withoutKey.set(at, domain == null);
      pods[at] = domain == null ? 0 : podsByDomain.getOrDefault(domain, 0);
    }
    keepLeast(pods);
    if (withoutKey.cardinality() < pods.length) {
      preferred.andNot(withoutKey);
    }
  }

  /** Counts the pods that the term selects, whether they are bound or on their way to a node. */
  private Map<String, Integer> podsByDomain(Preferences.Spread spread) {
    Map<String, Integer> counts = new HashMap<>();
    BiConsumer<String, Integer> count =
        (node, pods) ->
            fleet
                .node(node)
                .map(state -> state.node().labels().get(spread.topologyKey()))
                .ifPresent(domain -> counts.merge(domain, pods, Integer::sum));
    Predicate<Map<String, String>> isSelected = labels -> spread.counts(labels, pod.labels());
    List<String> namespaces = spread.pods().namespacesFrom(pod.namespace());
    namespaces.forEach(namespace -> fleet.boundPods().forEachNode(namespace, isSelected, count));
    assumed.forEachExpected(
        (other, nodeInfo) -> {
          if (namespaces.contains(other.namespace()) && isSelected.test(other.labels())) {
            count.accept(nodeInfo.name(), 1);
          }
        });
    return counts;
  }

  private void keepLeast(ToLongFunction<Node> cost) {
    keepLeast(candidates.stream().map(it -> it.state().node()).mapToLong(cost).toArray());
  }

  private void keepLeast(long[] costs) {
    long least = Arrays.stream(costs).min().orElse(0);
    for (int at = 0; at < costs.length; at++) {
      if (costs[at] > least) {
        preferred.clear(at);
      }
    }
  }
}
