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
import java.util.Optional;
import java.util.TreeMap;

/**
 * Keeps Karpenter from buying node after node for one pod.
 *
 * <p>Some labels, such as the driver's, are written only after a node has booted. Suppose that a
 * pod excludes a value of such a label, and a pool does not declare the label. Karpenter buys a
 * node, the label appears and excludes it, and Karpenter buys the next, up to the pool's limit.
 *
 * <p>So the plan is split in two. The first terms hold the whole plan, and exclude those pools. The
 * last term selects those pools, and leaves the late labels out. Karpenter tries terms in order, so
 * it prefers a pool that is known to fit. Otherwise it buys one node, which still matches the last
 * term if the extender then refuses it.
 */
final class KarpenterPools {
  private static final String MIG_CONFIG = "nvidia.com/mig.config";

  /**
   * A pool that may add GPU nodes.
   *
   * @param current its GPU nodes, from the newest
   * @param predictable whether its instance types tell the model and memory that a node will report
   */
  private record Pool(NodePool template, List<Node> current, boolean predictable) {
    /** Returns whether a new node may get a value of this label that Karpenter did not expect. */
    boolean maySurprise(String key) {
      if (!isLate(key) || template.labelKeys().contains(key)) {
        return false;
      }
      if (UnfitLabels.DRIVER_KEYS.contains(key)) {
        return !template.declaresDriver();
      }
      return !predictable
          || key.equals(AgentLabels.LINKS)
          || key.endsWith(DiscoveryLabels.SHARING_SUFFIX);
    }
  }

  private final List<Pool> pools = new ArrayList<>();

  KarpenterPools(Fleet fleet) {
    for (NodePool template : new TreeMap<>(fleet.cluster().pools()).values()) {
      List<Node> current =
          fleet
              .gpuNodes()
              .map(NodeState::node)
              .filter(node -> template.name().equals(node.labels().get(NodePool.LABEL)))
              .sorted(
                  Comparator.comparing(
                          (Node node) -> requireNonNullElse(node.created(), Instant.EPOCH))
                      .reversed())
              .toList();
      boolean sliced =
          template.labelKeys().contains(MIG_CONFIG)
              || current.stream()
                  .anyMatch(node -> node.facts().sharingOf(GpuResources.WHOLE) == Sharing.MIG);
      if (template.forGpus() || !template.nodes().isEmpty() || !current.isEmpty()) {
        pools.add(new Pool(template, current, !template.nodes().isEmpty() && !sliced));
      }
    }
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

  /** Returns whether some pool's new nodes may get a value of this label that nobody expected. */
  boolean maySurprise(String key) {
    return pools.stream().anyMatch(pool -> pool.maySurprise(key));
  }

  /** Returns the plan, split if some pool could otherwise grow without end. */
  AffinityPlan guard(AffinityPlan plan, boolean hasExtender) {
    List<String> keys =
        plan.alternatives().stream()
            .flatMap(List::stream)
            .filter(it -> !it.values().isEmpty())
            .map(Requirement::key)
            .distinct()
            .toList();
    List<Pool> risky =
        pools.stream().filter(pool -> keys.stream().anyMatch(pool::maySurprise)).toList();
    if (risky.isEmpty()) {
      return plan;
    }
    AffinityPlan early = plan.restrictedTo((key, value) -> !isLate(key));
    List<String> withoutWholePlan = new ArrayList<>();
    List<String> withEarlyLabels = new ArrayList<>();
    for (Pool pool : risky) {
      if (isRuledOutByTemplate(pool.template(), plan)) {
        continue;
      }
      // Without the extender, only the late labels keep the pod off an unfit node, so the last term
      // must not leave them out for a pool whose nodes are known. If the pool's newest node meets
      // the plan, the pool keeps the whole plan. Otherwise the pool is excluded.
      Optional<Node> sample =
          pool.current().stream()
              .filter(
                  node ->
                      !hasExtender && node.facts().driver() != null && early.allows(node.labels()))
              .findFirst();
      if (sample.isEmpty()) {
        withEarlyLabels.add(pool.template().name());
      }
      if (sample.isEmpty() || !plan.allows(sample.get().labels())) {
        withoutWholePlan.add(pool.template().name());
      }
    }
    if (withoutWholePlan.isEmpty()) {
      return plan;
    }
    AffinityPlan whole = plan.and(List.of(Requirement.notIn(NodePool.LABEL, withoutWholePlan)));
    return withEarlyLabels.isEmpty()
        ? whole
        : whole.or(early.and(List.of(new Requirement(NodePool.LABEL, "In", withEarlyLabels))));
  }

  /**
   * Returns whether the labels that the pool declares already fail the plan. Karpenter buys nothing
   * from such a pool, so it needs no term of its own.
   */
  private static boolean isRuledOutByTemplate(NodePool pool, AffinityPlan plan) {
    AffinityPlan late = plan.restrictedTo((key, value) -> isLate(key)).withoutDemandedLabels();
    return !late.allows(pool.labels());
  }
}
