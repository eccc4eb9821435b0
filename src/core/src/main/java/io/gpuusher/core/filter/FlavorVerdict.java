package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.ResourceFlavor;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * How one of Kueue's flavors suits a pod. A flavor is as good as the best of its nodes, because the
 * extender chooses among them. A flavor without nodes is judged by what its labels prove.
 *
 * @param bySuitability the flavor's GPU nodes, and those that Karpenter may add to it
 * @param why what stands against the best of the nodes; empty for a flavor that suits the pod
 */
public record FlavorVerdict(
    ResourceFlavor flavor,
    Suitability suitability,
    Map<Suitability, List<Node>> bySuitability,
    String why) {

  static FlavorVerdict of(ResourceFlavor flavor, TrackedPod pod, Fleet fleet) {
    Function<Node, Suitability> judge = Suitability.judge(pod, fleet);
    Map<Suitability, List<Node>> nodes = new EnumMap<>(Suitability.class);
    nodesOf(flavor, fleet)
        .forEach(
            node -> nodes.computeIfAbsent(judge.apply(node), it -> new ArrayList<>()).add(node));
    Node best = nodes.values().stream().findFirst().map(it -> it.get(0)).orElse(flavor.sketch());
    Suitability suitability = judge.apply(best);
    return new FlavorVerdict(
        flavor, suitability, nodes, suitability == Suitability.SUITED ? "" : why(best, pod, fleet));
  }

  public List<Node> nodes() {
    return bySuitability.values().stream().flatMap(List::stream).toList();
  }

  public List<Node> nodes(Suitability wanted) {
    return bySuitability.getOrDefault(wanted, List.of());
  }

  /**
   * Returns words such as {@code the flavor t4: the pod needs ...; the flavor's nodes have ...}.
   */
  public String describe() {
    return "the flavor " + Text.plain(flavor.name(), 63) + why;
  }

  private static Stream<Node> nodesOf(ResourceFlavor flavor, Fleet fleet) {
    var selector = new NodeConstraints(flavor.nodeLabels(), List.of(), List.of(), false, false);
    return Stream.concat(
        fleet.gpuNodes().map(NodeState::node).filter(node -> flavor.matches(node.labels())),
        fleet.cluster().pools().values().stream()
            .flatMap(pool -> pool.nodes().stream().filter(node -> pool.canLabel(node, selector))));
  }

  private static String why(Node node, TrackedPod pod, Fleet fleet) {
    var verdicts = new LastingVerdicts(pod, fleet, new NodeFilter());
    var lasting = verdicts.refusals(node);
    return verdicts.whenEmpty(node).reasons().stream()
        .max(
            Comparator.<Reason, Boolean>comparing(it -> lasting.contains(it.code()))
                .thenComparing(it -> lasting.isEmpty() && it.effect() == Effect.HIGH_DOUBT)
                .thenComparing(Reason::effect))
        .map(it -> ": the pod " + it.need() + "; the flavor's nodes have " + it.found())
        .orElse("");
  }
}
