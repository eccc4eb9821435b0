package io.gpuusher.insight.doctor;

import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.text.Text;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The doctor's check for node pools whose template has no driver label, or a wrong one. An
 * autoscaler matches a pod's affinity against the pool's template, so it may start a node whose
 * driver turns out to be too old for the pod.
 */
final class NodePools {
  private record Pool(String label, String name) {}

  private NodePools() {}

  /**
   * Returns whether the node has a driver branch label. An empty value does not count, because that
   * is how the decoder records the random value that Karpenter can put in such a label.
   */
  static boolean namesDriver(Node node) {
    return namesDriver(
        node.labels().keySet().stream().filter(key -> !"".equals(node.labels().get(key))).toList());
  }

  private static boolean namesDriver(Collection<String> labelKeys) {
    return labelKeys.contains(DiscoveryLabels.DRIVER_BRANCH)
        || labelKeys.contains(DiscoveryLabels.OLD_DRIVER_BRANCH);
  }

  static void check(
      List<Node> gpuNodes, Map<String, NodePool> karpenter, FindingCollector findings) {
    Map<Pool, List<Node>> pools = new HashMap<>();
    karpenter.forEach(
        (name, template) -> {
          if (template.forGpus()) {
            pools.put(new Pool(NodePool.LABEL, name), new ArrayList<>());
          }
        });
    for (Node node : gpuNodes) {
      NodePool.nameLabelOf(node)
          .map(label -> new Pool(label, node.labels().getOrDefault(label, "")))
          .ifPresent(pool -> pools.computeIfAbsent(pool, key -> new ArrayList<>()).add(node));
    }
    pools.forEach(
        (pool, nodes) -> {
          if (!declares(pool, karpenter, nodes)) {
            findings.add(finding(pool, nodes));
          } else if (pool.label().equals(NodePool.LABEL) && karpenter.containsKey(pool.name())) {
            contradiction(karpenter.get(pool.name()), nodes).ifPresent(findings::add);
          }
        });
  }

  /**
   * Returns whether the pool's template has a driver label. Only Karpenter's templates can be read.
   * Any other pool is assumed to have the label unless one of its nodes lacks it.
   */
  private static boolean declares(Pool pool, Map<String, NodePool> karpenter, List<Node> nodes) {
    NodePool template = pool.label().equals(NodePool.LABEL) ? karpenter.get(pool.name()) : null;
    return template != null
        ? template.declaresDriver()
        : nodes.stream().allMatch(NodePools::namesDriver);
  }

  /** Reports a pool whose newest node has another driver than the template that launched it. */
  private static Optional<Finding> contradiction(NodePool pool, List<Node> nodes) {
    String declared = pool.labels().get(DiscoveryLabels.DRIVER_BRANCH);
    return nodes.stream()
        .filter(node -> declared != null && !pool.hasChangedSince(node))
        .max(Comparator.comparing(Node::created, Comparator.nullsFirst(Comparator.naturalOrder())))
        .flatMap(
            node ->
                Optional.ofNullable(node.facts().driver())
                    .map(driver -> String.valueOf(driver.major()))
                    .filter(branch -> !branch.equals(declared))
                    .map(
                        branch ->
                            Finding.of(
                                Code.POOL_DRIVER_UNDECLARED,
                                Severity.WARNING,
                                "pool %s declares driver %s, but its newest node has %s"
                                    .formatted(
                                        Text.plain(pool.name(), 63),
                                        Text.plain(String.valueOf(declared), 63),
                                        branch),
                                "set "
                                    + DiscoveryLabels.DRIVER_BRANCH
                                    + "="
                                    + branch
                                    + " in the pool's template, or change its node image",
                                List.of(node.name()))));
  }

  private static Finding finding(Pool pool, List<Node> nodes) {
    String branch =
        nodes.stream()
            .flatMap(node -> Stream.ofNullable(node.facts().driver()))
            .min(Comparator.naturalOrder())
            .map(driver -> String.valueOf(driver.major()))
            .orElse("BRANCH");
    return Finding.of(
        Code.POOL_DRIVER_UNDECLARED,
        Severity.WARNING,
        "pool %s (%s) does not declare its driver, so an autoscaler may grow it for a pod that needs a newer one"
            .formatted(Text.plain(pool.name(), 63), pool.label()),
        "add the label " + DiscoveryLabels.DRIVER_BRANCH + "=" + branch + " to the pool's template",
        nodes.stream().map(Node::name).toList());
  }
}
