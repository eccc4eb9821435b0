package io.gpuusher.core.admission.affinity;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.fleet.NodeProfile;
import io.gpuusher.core.node.GpuModel;
import io.gpuusher.core.node.InstanceType;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Requirement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Keeps Karpenter from buying node after node for one pod. {@link AffinityPlanner#complete} applies
 * it last, so that it covers every exclusion, whatever its origin.
 *
 * <p>Some labels, such as the driver's, are written only after a node has booted. Suppose that a
 * pod excludes a value of such a <em>late</em> label, and a pool does not declare the label or
 * declares it wrongly. Karpenter buys a node, the label appears and excludes it, and Karpenter buys
 * the next, up to the pool's limit.
 *
 * <p>So the plan's own terms exclude those pools, and further terms select them, as {@link
 * PoolTreatment} describes. Karpenter tries terms in order, so it prefers a pool that is known to
 * fit.
 *
 * <p>A pool may also be created while the pod waits. So if the plan excludes drivers, its own terms
 * select only the nodes outside Karpenter, and {@link #withLaterPools} opens the pools.
 */
public final class RunawayGuard {
  private static final Requirement NOT_OF_KARPENTER =
      new Requirement(NodePool.LABEL, "DoesNotExist", List.of());

  /** Karpenter gives this label to each of its nodes. */
  private static final String CAPACITY_TYPE = "karpenter.sh/capacity-type";

  private final List<KarpenterPool> pools;
  private final LateLabels lateLabels;
  private final boolean hasExtender;
  private final Fleet fleet;

  /** Creates the guard for one pod. */
  RunawayGuard(List<KarpenterPool> pools, LateLabels lateLabels, boolean hasExtender, Fleet fleet) {
    this.pools = pools;
    this.lateLabels = lateLabels;
    this.hasExtender = hasExtender;
    this.fleet = fleet;
  }

  /** Returns the plan, split if some pool could otherwise grow without end. */
  AffinityPlan apply(AffinityPlan given) {
    if (fleet.cluster().pools().isEmpty()) {
      return given;
    }
    AffinityPlan plan = withInstanceTypesOfExcludedProducts(given);
    Map<PoolTreatment, List<KarpenterPool>> treated =
        PoolTreatment.group(pools, plan, lateLabels, hasExtender);
    treated.remove(PoolTreatment.WHOLE_PLAN);
    if (treated.isEmpty() && lateLabels.driverBound(plan).isEmpty()) {
      return plan;
    }
    AffinityPlan split = split(plan, plan, treated);
    if (!hasExtender || split.bytes() <= PlanSize.SMALL_BYTES_UNDER_KARPENTER) {
      return split;
    }
    AffinityPlan shorter = withoutUnusedLateValues(plan);
    // Both sorts of pool are known to fit, so Karpenter need not try one before the other.
    List<KarpenterPool> declared = treated.get(PoolTreatment.DECLARED_FIT);
    if (declared != null && forNewNodes(declared, plan).equals(shorter)) {
      treated.remove(PoolTreatment.DECLARED_FIT);
    } else if (declared != null && !treated.containsKey(PoolTreatment.UNCERTAIN)) {
      // No pool of today must be tried after these, so they can share the term of later pools.
      treated.remove(PoolTreatment.DECLARED_FIT);
      treated.put(PoolTreatment.UNCERTAIN, declared);
    }
    return split(plan, shorter, treated);
  }

  /**
   * Returns the terms for all pools.
   *
   * @param forOthers what a node must meet that is in none of the treated pools
   */
  private AffinityPlan split(
      AffinityPlan plan, AffinityPlan forOthers, Map<PoolTreatment, List<KarpenterPool>> treated) {
    List<KarpenterPool> apart = treated.values().stream().flatMap(List::stream).toList();
    if (lateLabels.driverBound(forOthers).isPresent()) {
      return withLaterPools(plan, forOthers, treated, apart);
    }
    return termsOf(treated, plan).reduce(outside(apart, forOthers), AffinityPlan::or);
  }

  private Stream<AffinityPlan> termsOf(
      Map<PoolTreatment, List<KarpenterPool>> treated, AffinityPlan plan) {
    return treated.entrySet().stream()
        .flatMap(
            group ->
                group.getKey() == PoolTreatment.LABELLED_NODES
                    ? new LabelledNodeTerms(lateLabels, fleet.cluster().queues())
                        .termsFor(group.getValue(), plan)
                    : Stream.of(
                        forNewNodes(group.getValue(), plan)
                            .and(List.of(KarpenterPool.selecting(group.getValue())))));
  }

  /**
   * Returns the terms of a plan that excludes drivers. A pool that does not exist yet can meet the
   * first term only if it declares a fit driver. Behind the extender, any other such pool shares
   * the term of the uncertain pools, and so costs one node. Without the extender it adds no node,
   * since that term would also admit the pod to a node that is known to be unfit.
   *
   * <p>The term for the nodes outside Karpenter is never the first, or Karpenter would ignore the
   * pod. Nor is it the last, the only one that Karpenter also tries without the preferred term.
   */
  private AffinityPlan withLaterPools(
      AffinityPlan plan,
      AffinityPlan forOthers,
      Map<PoolTreatment, List<KarpenterPool>> treated,
      List<KarpenterPool> apart) {
    Requirement bound = lateLabels.driverBound(plan).orElseThrow();
    AffinityPlan declaring = forDeclaringPools(forOthers, bound, apart);
    List<KarpenterPool> others = pools.stream().filter(it -> !apart.contains(it)).toList();
    List<KarpenterPool> named =
        others.stream()
            .filter(
                pool ->
                    pool.hasFitNodeThatFails(bound, plan)
                        || (!pool.isRuledOutBy(plan)
                            && (apart.isEmpty() || !bound.matches(pool.template().labels()))))
            .toList();

    Map<PoolTreatment, List<KarpenterPool>> byName = new EnumMap<>(treated);
    List<KarpenterPool> uncertain = hasExtender ? byName.remove(PoolTreatment.UNCERTAIN) : null;
    List<AffinityPlan> terms = new ArrayList<>(termsOf(byName, plan).toList());
    if (hasExtender) {
      terms.add(inAnyPoolBut(others, forNewNodes(requireNonNullElse(uncertain, List.of()), plan)));
    }
    if (!named.isEmpty()) {
      terms.add(
          apart.isEmpty() ? terms.size() : 0,
          forOthers.and(List.of(KarpenterPool.selecting(named))));
    }
    if (terms.isEmpty()) {
      terms.add(declaring);
    }
    return terms.stream().reduce(declaring.or(outsideKarpenter(forOthers)), AffinityPlan::or);
  }

  /** Returns the plan for the nodes that Karpenter does not manage, which lack its labels. */
  private AffinityPlan outsideKarpenter(AffinityPlan plan) {
    return plan.restrictedTo(
            (key, value) -> !key.startsWith("karpenter.") || mayExcludeFlavor(key, value))
        .and(List.of(NOT_OF_KARPENTER));
  }

  /**
   * Returns the term in which a bound replaces the lists of unfit drivers. It excludes the treated
   * pools that declare a driver, since Karpenter would buy again if the declaration were wrong.
   */
  private AffinityPlan forDeclaringPools(
      AffinityPlan plan, Requirement bound, List<KarpenterPool> apart) {
    return outside(
        apart.stream().filter(pool -> pool.template().declaresDriver()).toList(),
        plan.restrictedTo(
                (key, value) ->
                    !UnfitLabels.DRIVER_KEYS.contains(key)
                        || (!key.equals(bound.key()) && mayExcludeFlavor(key, value)))
            .and(List.of(bound)));
  }

  private boolean mayExcludeFlavor(String key, String value) {
    return fleet.cluster().queues().mayExcludeFlavor(Requirement.notIn(key, List.of(value)));
  }

  private static AffinityPlan outside(List<KarpenterPool> excluded, AffinityPlan plan) {
    return excluded.isEmpty()
        ? plan
        : plan.and(List.of(Requirement.notIn(NodePool.LABEL, KarpenterPool.namesOf(excluded))));
  }

  /**
   * Restricts a term to Karpenter's nodes outside these pools. Karpenter merges {@code Exists} and
   * {@code NotIn} of one key into a plain {@code NotIn}, and would then count on an unfit node that
   * it does not manage. So beside a {@code NotIn}, another label marks Karpenter's nodes.
   */
  private static AffinityPlan inAnyPoolBut(List<KarpenterPool> excluded, AffinityPlan plan) {
    AffinityPlan term = outside(excluded, plan);
    boolean namesPools = term.requirements().anyMatch(it -> it.key().equals(NodePool.LABEL));
    return term.and(List.of(Requirement.exists(namesPools ? CAPACITY_TYPE : NodePool.LABEL)));
  }

  /**
   * Returns the pools that may add a node whose driver is too old, and which nothing would keep the
   * pod from. No affinity can: Karpenter and the scheduler judge a new node by the same labels, so
   * a term that made the scheduler wait for the driver's label would make Karpenter buy again.
   *
   * @param demands the result of {@link AffinityPlanner#demands}
   */
  public List<String> poolsOfUncheckedDriver(AffinityPlan demands) {
    if (hasExtender || demands.requirements().noneMatch(LateLabels::isOfDriver)) {
      return List.of();
    }
    AffinityPlan ofNeeds = lateLabels.ofNeeds();
    return KarpenterPool.namesOf(
        pools.stream()
            .filter(pool -> !pool.template().declaresDriver())
            .filter(
                pool ->
                    pool.template().nodes().stream().anyMatch(it -> ofNeeds.allows(it.labels())))
            .filter(
                pool ->
                    lateLabels.candidatesOf(pool, ofNeeds).stream().noneMatch(pool::hasReportOn))
            .toList());
  }

  /**
   * Returns the term by which Karpenter may buy from these pools. It has no late labels, except
   * those that Kueue needs to see: Kueue opens a flavor to the pod if any one term allows it.
   */
  private AffinityPlan forNewNodes(List<KarpenterPool> group, AffinityPlan plan) {
    return plan.restrictedTo(
        (key, value) -> {
          Requirement exclusion = Requirement.notIn(key, List.of(value));
          return !lateLabels.isLate(key)
              || (!LateLabels.isOfDriver(exclusion)
                  && fleet.cluster().queues().mayExcludeFlavor(exclusion)
                  && group.stream()
                      .noneMatch(pool -> lateLabels.maySurprise(pool, exclusion, plan)));
        });
  }

  /**
   * Drops the values of late labels that decide nothing today: no pool or flavor declares them, and
   * the plan's other labels exclude every node that has them. The extender refuses a later node
   * with such a value. Since the result only allows more nodes, it cannot cause a runaway.
   */
  private AffinityPlan withoutUnusedLateValues(AffinityPlan plan) {
    AffinityPlan early = lateLabels.removeFrom(plan);
    List<Map<String, String>> nodes =
        fleet.profiles().stream().map(NodeProfile::labels).filter(early::allows).toList();
    return plan.restrictedTo(
        (key, value) -> {
          Requirement exclusion = Requirement.notIn(key, List.of(value));
          return !lateLabels.isLate(key)
              || !lateLabels.isOfNeeds(exclusion)
              || fleet.cluster().queues().mayExcludeFlavor(exclusion)
              || pools.stream().anyMatch(pool -> pool.mayDeclare(key, value))
              || !nodes.stream().allMatch(exclusion::matches);
        });
  }

  /**
   * A node gets its product's label only after its boot, but Karpenter knows its instance type
   * before. So a plan that excludes a product also excludes the pools' instance types that have it.
   */
  private AffinityPlan withInstanceTypesOfExcludedProducts(AffinityPlan plan) {
    List<GpuModel> models =
        lateLabels.excludedProducts(plan).stream()
            .flatMap(product -> fleet.catalogue().match(product).variants().stream())
            .toList();
    if (models.isEmpty()) {
      return plan;
    }
    Map<String, Boolean> isExcluded = new HashMap<>();
    Set<String> types = new TreeSet<>();
    for (Node node : pools.stream().flatMap(it -> it.template().nodes().stream()).toList()) {
      if (plan.allows(node.labels())
          && isExcluded.computeIfAbsent(
              node.facts().soleModel(),
              model -> !Collections.disjoint(models, fleet.catalogue().match(model).variants()))) {
        types.add(node.labels().get(InstanceType.LABEL));
      }
    }
    return types.isEmpty() ? plan : plan.and(List.of(Requirement.notIn(InstanceType.LABEL, types)));
  }
}
