package io.gpuusher.core.admission.affinity;

import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Requirement;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Tells {@link RunawayGuard} which of one pod's exclusions are on <em>late</em> labels. A node gets
 * those only after it has booted, so Karpenter may buy a node that they then exclude.
 *
 * @param ofNeeds the plan of the pod's needs. Unlike a later addition, it excludes a GPU model by
 *     its instance types too.
 * @param isSelected whether Kueue will put a key into the pod's nodeSelector. Karpenter then buys
 *     only from pools that declare the key, so the key is not late.
 */
record LateLabels(AffinityPlan ofNeeds, Predicate<String> isSelected) {
  /** Returns whether the label is late for this pod. A label that Kueue selects by is not. */
  boolean isLate(String key) {
    return KarpenterPool.isLate(key) && !isSelected.test(key);
  }

  /** Returns the part of the plan that Karpenter can check before it buys a node. */
  AffinityPlan removeFrom(AffinityPlan plan) {
    return plan.restrictedTo((key, value) -> !isLate(key));
  }

  /** Returns the plan's requirements on the values of late labels. */
  Stream<Requirement> exclusionsIn(AffinityPlan plan) {
    return plan.requirements().filter(it -> isLate(it.key()) && !it.values().isEmpty());
  }

  /**
   * Returns whether the requirement follows from the pod's needs, and not from a later addition.
   */
  boolean isOfNeeds(Requirement requirement) {
    return ofNeeds.requirements().anyMatch(requirement::equals)
        || ofNeeds.coarse().stream().anyMatch(it -> it.implies(requirement));
  }

  /** Returns whether a node that Karpenter buys for the plan may come to fail the requirement. */
  boolean maySurprise(KarpenterPool pool, Requirement late, AffinityPlan plan) {
    String key = late.key();
    if (pool.maySurprise(key)) {
      return true;
    }
    return !pool.knowsBeforeLaunch(key)
        && !isOfNeeds(late)
        && !(key.equals(DiscoveryLabels.PRODUCT)
            && excludedProducts(plan).containsAll(late.values()));
  }

  /** Returns the products that every term excludes, and that an instance type can foretell. */
  List<String> excludedProducts(AffinityPlan plan) {
    return plan.coarse().stream()
        .filter(it -> it.key().equals(DiscoveryLabels.PRODUCT) && isLate(it.key()))
        .flatMap(it -> it.values().stream())
        .filter(DiscoveryLabels::isWholeCard)
        .toList();
  }

  /** Returns the pool's nodes that Karpenter could have bought for the pod, from the newest. */
  List<Node> candidatesOf(KarpenterPool pool, AffinityPlan plan) {
    AffinityPlan early = removeFrom(plan);
    return pool.current().stream().filter(node -> early.allows(node.labels())).toList();
  }

  /** Returns the demand for a driver that is newer than all that the plan excludes, if any. */
  Optional<Requirement> driverBound(AffinityPlan plan) {
    return plan.requirements()
        .filter(it -> isOfDriver(it) && isLate(it.key()))
        .flatMap(it -> it.values().stream())
        .max(UnfitLabels.NUMERIC)
        .map(newest -> new Requirement(DiscoveryLabels.DRIVER_BRANCH, "Gt", List.of(newest)));
  }

  static boolean isOfDriver(Requirement requirement) {
    return UnfitLabels.DRIVER_KEYS.contains(requirement.key()) && !requirement.values().isEmpty();
  }
}
