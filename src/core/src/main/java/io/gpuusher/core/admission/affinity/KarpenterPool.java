package io.gpuusher.core.admission.affinity;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Requirement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;

/**
 * A Karpenter pool that may add GPU nodes, with what can be foreseen of their labels. {@link
 * RunawayGuard} decides from this which labels a pod may exclude in the pool.
 *
 * @param current the pool's GPU nodes, from the newest
 * @param predictable whether its instance types tell the model and memory that a node will report
 */
record KarpenterPool(NodePool template, List<Node> current, boolean predictable) {
  /**
   * A node matches one of these once feature discovery or the agent has described it. Until then,
   * its driver's label only repeats what its pool declares.
   */
  static final List<Requirement> SIGNS_OF_A_REPORT =
      List.of(
          Requirement.exists("nvidia.com/cuda.driver-version.minor"),
          Requirement.exists("nvidia.com/cuda.driver.minor"),
          new Requirement(AgentLabels.HEALTH, "In", List.of(AgentLabels.HEALTHY)));

  private static final String MIG_CONFIG = "nvidia.com/mig.config";

  private static final Comparator<Node> NEWEST_FIRST =
      Comparator.comparing((Node node) -> requireNonNullElse(node.created(), Instant.EPOCH))
          .reversed();

  /** Returns the cluster's GPU pools, in order of name. */
  static List<KarpenterPool> allOf(Fleet fleet) {
    List<KarpenterPool> pools = new ArrayList<>();
    for (NodePool template : new TreeMap<>(fleet.cluster().pools()).values()) {
      List<Node> current =
          fleet
              .gpuNodes()
              .map(NodeState::node)
              .filter(node -> template.name().equals(node.labels().get(NodePool.LABEL)))
              .sorted(NEWEST_FIRST)
              .toList();
      boolean sliced =
          template.labelKeys().contains(MIG_CONFIG)
              || current.stream()
                  .anyMatch(node -> node.facts().sharingOf(GpuResources.WHOLE) == Sharing.MIG);
      if (template.forGpus() || !template.nodes().isEmpty() || !current.isEmpty()) {
        pools.add(new KarpenterPool(template, current, !template.nodes().isEmpty() && !sliced));
      }
    }
    return List.copyOf(pools);
  }

  /**
   * Returns whether the label is written after a node has booted, and is alike on a pool's nodes.
   * Health is not alike: the node that replaces a faulty one is likely to work.
   */
  static boolean isLate(String key) {
    return key.startsWith("nvidia.com/")
        || key.equals(AgentLabels.LINKS)
        || key.equals(AgentLabels.DRIVER);
  }

  static List<String> namesOf(List<KarpenterPool> pools) {
    return pools.stream().map(KarpenterPool::name).toList();
  }

  /** Returns the requirement that a node is in one of these pools. */
  static Requirement selecting(List<KarpenterPool> pools) {
    return new Requirement(NodePool.LABEL, "In", namesOf(pools));
  }

  String name() {
    return template.name();
  }

  /**
   * Returns whether the labels that this pool declares already fail the plan. Karpenter buys
   * nothing from such a pool.
   */
  boolean isRuledOutBy(AffinityPlan plan) {
    return !plan.restrictedTo((key, value) -> isLate(key))
        .withoutDemandedLabels()
        .allows(template.labels());
  }

  /**
   * Returns whether one of the pool's nodes suits the plan but fails a lower bound on the driver.
   * That happens if the node has only the deprecated label for its driver, or if the pod's image
   * has compatibility libraries for the node's older driver.
   */
  boolean hasFitNodeThatFails(Requirement bound, AffinityPlan plan) {
    return current.stream()
        .anyMatch(node -> plan.allows(node.labels()) && !bound.matches(node.labels()));
  }

  /** Returns whether the node's driver has been observed, and not merely declared by this pool. */
  boolean hasReportOn(Node node) {
    return template.declaresDriver()
        ? SIGNS_OF_A_REPORT.stream().anyMatch(sign -> sign.matches(node.labels()))
        : node.facts().driver() != null;
  }

  /** Returns whether the pool's template may give a new node this value of the label. */
  boolean mayDeclare(String key, String value) {
    return template.labelKeys().contains(key)
        && template.labels().getOrDefault(key, value).equals(value);
  }

  /** Returns whether Karpenter knows this label of a new node before it launches the node. */
  boolean knowsBeforeLaunch(String key) {
    return !isLate(key)
        || (UnfitLabels.DRIVER_KEYS.contains(key)
            ? template.declaresDriver()
            : template.labelKeys().contains(key));
  }

  /**
   * Returns whether a new node may get a value of this label that follows neither from the pool's
   * template nor from the node's instance type.
   */
  boolean maySurprise(String key) {
    return !knowsBeforeLaunch(key)
        && (!predictable
            || UnfitLabels.DRIVER_KEYS.contains(key)
            || key.equals(AgentLabels.LINKS)
            || key.endsWith(DiscoveryLabels.SHARING_SUFFIX));
  }
}
