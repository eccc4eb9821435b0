package io.gpuusher.core.admission.affinity;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.fleet.NodeProfile;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.node.DiscoveryLabels;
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
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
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
 * Treatment} describes. Karpenter tries terms in order, so it prefers a pool that is known to fit.
 *
 * <p>A pool may also be created while the pod waits. So if the plan excludes drivers, its own terms
 * select only the nodes outside Karpenter, and {@link #withLaterPools} opens the pools.
 */
public final class RunawayGuard {
  /** How the pod may use one pool. The terms are written in this order. */
  private enum Treatment {
    /** No new node will surprise the plan, so the pool needs no term of its own. */
    WHOLE_PLAN,
    /**
     * The pool declares a fit driver, and its term leaves the late labels out. If the declaration
     * is wrong, the first node still matches, and Karpenter buys no second.
     */
    DECLARED_FIT,
    /** Like {@link #DECLARED_FIT}, but the pool's next node may well be unfit. */
    UNCERTAIN,
    /**
     * The pool has an unfit node, and no extender would keep the pod off it. The pool's term holds
     * the whole plan and demands a label that a new node lacks, so Karpenter buys nothing by it.
     */
    LABELLED_NODES
  }

  /**
   * A node matches one of these once feature discovery or the agent has described it. Until then,
   * its driver's label only repeats what its pool declares.
   */
  private static final List<Requirement> SIGNS_OF_A_REPORT =
      List.of(
          Requirement.exists("nvidia.com/cuda.driver-version.minor"),
          Requirement.exists("nvidia.com/cuda.driver.minor"),
          new Requirement(AgentLabels.HEALTH, "In", List.of(AgentLabels.HEALTHY)));

  private static final Requirement NOT_OF_KARPENTER =
      new Requirement(NodePool.LABEL, "DoesNotExist", List.of());

  /** Karpenter gives this label to each of its nodes. */
  private static final String CAPACITY_TYPE = "karpenter.sh/capacity-type";

  private final List<KarpenterPool> pools;
  private final AffinityPlan ofNeeds;
  private final Predicate<String> isSelected;
  private final boolean hasExtender;
  private final Fleet fleet;

  /**
   * Creates the guard for one pod.
   *
   * @param ofNeeds the plan of the pod's needs. Unlike a later addition, it excludes a GPU model by
   *     its instance types too.
   * @param isSelected whether Kueue will put a key into the pod's nodeSelector. Karpenter then buys
   *     only from pools that declare the key.
   */
  RunawayGuard(
      List<KarpenterPool> pools,
      AffinityPlan ofNeeds,
      Predicate<String> isSelected,
      boolean hasExtender,
      Fleet fleet) {
    this.pools = pools;
    this.ofNeeds = ofNeeds;
    this.isSelected = isSelected;
    this.hasExtender = hasExtender;
    this.fleet = fleet;
  }

  /** Returns the plan, split if some pool could otherwise grow without end. */
  AffinityPlan apply(AffinityPlan given) {
    if (fleet.cluster().pools().isEmpty()) {
      return given;
    }
    AffinityPlan plan = withInstanceTypesOfExcludedProducts(given);
    Map<Treatment, List<KarpenterPool>> treated = treatments(plan);
    treated.remove(Treatment.WHOLE_PLAN);
    if (treated.isEmpty() && driverBound(plan).isEmpty()) {
      return plan;
    }
    AffinityPlan split = split(plan, plan, treated);
    if (!hasExtender || split.bytes() <= PlanSize.SMALL_BYTES_UNDER_KARPENTER) {
      return split;
    }
    AffinityPlan shorter = withoutUnusedLateValues(plan);
    // Both sorts of pool are known to fit, so Karpenter need not try one before the other.
    List<KarpenterPool> declared = treated.get(Treatment.DECLARED_FIT);
    if (declared != null && forNewNodes(declared, plan).equals(shorter)) {
      treated.remove(Treatment.DECLARED_FIT);
    } else if (declared != null && !treated.containsKey(Treatment.UNCERTAIN)) {
      // No pool of today must be tried after these, so they can share the term of later pools.
      treated.remove(Treatment.DECLARED_FIT);
      treated.put(Treatment.UNCERTAIN, declared);
    }
    return split(plan, shorter, treated);
  }

  /**
   * Returns the terms for all pools.
   *
   * @param forOthers what a node must meet that is in none of the treated pools
   */
  private AffinityPlan split(
      AffinityPlan plan, AffinityPlan forOthers, Map<Treatment, List<KarpenterPool>> treated) {
    List<KarpenterPool> apart = treated.values().stream().flatMap(List::stream).toList();
    if (driverBound(forOthers).isPresent()) {
      return withLaterPools(plan, forOthers, treated, apart);
    }
    return termsOf(treated, plan).reduce(outside(apart, forOthers), AffinityPlan::or);
  }

  private Stream<AffinityPlan> termsOf(
      Map<Treatment, List<KarpenterPool>> treated, AffinityPlan plan) {
    return treated.entrySet().stream()
        .flatMap(
            group ->
                group.getKey() == Treatment.LABELLED_NODES
                    ? forLabelledNodes(group.getValue(), plan)
                    : Stream.of(
                        forNewNodes(group.getValue(), plan)
                            .and(List.of(selecting(group.getValue())))));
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
      Map<Treatment, List<KarpenterPool>> treated,
      List<KarpenterPool> apart) {
    Requirement bound = driverBound(plan).orElseThrow();
    AffinityPlan declaring = forDeclaringPools(forOthers, bound, apart);
    List<KarpenterPool> others = pools.stream().filter(it -> !apart.contains(it)).toList();
    List<KarpenterPool> named =
        others.stream()
            .filter(
                pool ->
                    excludesFitNode(bound, pool, plan)
                        || (!isRuledOut(pool, plan)
                            && (apart.isEmpty() || !bound.matches(pool.template().labels()))))
            .toList();

    Map<Treatment, List<KarpenterPool>> byName = new EnumMap<>(treated);
    List<KarpenterPool> uncertain = hasExtender ? byName.remove(Treatment.UNCERTAIN) : null;
    List<AffinityPlan> terms = new ArrayList<>(termsOf(byName, plan).toList());
    if (hasExtender) {
      terms.add(inAnyPoolBut(others, forNewNodes(requireNonNullElse(uncertain, List.of()), plan)));
    }
    if (!named.isEmpty()) {
      terms.add(apart.isEmpty() ? terms.size() : 0, forOthers.and(List.of(selecting(named))));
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
        : plan.and(List.of(Requirement.notIn(NodePool.LABEL, namesOf(excluded))));
  }

  /**
   * Restricts a term to Karpenter's nodes outside these pools. Karpenter merges {@code Exists} and
   * {@code NotIn} of one key into a plain {@code NotIn}, and would then count on an unfit node that
   * it does not manage. So beside a {@code NotIn}, another label marks Karpenter's nodes.
   */
  private static AffinityPlan inAnyPoolBut(List<KarpenterPool> excluded, AffinityPlan plan) {
    AffinityPlan term = outside(excluded, plan);
    boolean namesPools = requirementsOf(term).anyMatch(it -> it.key().equals(NodePool.LABEL));
    return term.and(List.of(Requirement.exists(namesPools ? CAPACITY_TYPE : NodePool.LABEL)));
  }

  /** Returns the demand for a driver that is newer than all that the plan excludes, if any. */
  private Optional<Requirement> driverBound(AffinityPlan plan) {
    return requirementsOf(plan)
        .filter(it -> isOfDriver(it) && isLate(it.key()))
        .flatMap(it -> it.values().stream())
        .max(UnfitLabels.NUMERIC)
        .map(newest -> new Requirement(DiscoveryLabels.DRIVER_BRANCH, "Gt", List.of(newest)));
  }

  /** Karpenter buys nothing from a pool whose declared labels already fail the plan. */
  private static boolean isRuledOut(KarpenterPool pool, AffinityPlan plan) {
    return !plan.restrictedTo((key, value) -> KarpenterPool.isLate(key))
        .withoutDemandedLabels()
        .allows(pool.template().labels());
  }

  /**
   * Returns the pools that may add a node whose driver is too old, and which nothing would keep the
   * pod from. No affinity can: Karpenter and the scheduler judge a new node by the same labels, so
   * a term that made the scheduler wait for the driver's label would make Karpenter buy again.
   *
   * @param demands the result of {@link AffinityPlanner#demands}
   */
  public List<String> poolsOfUncheckedDriver(AffinityPlan demands) {
    if (hasExtender || requirementsOf(demands).noneMatch(RunawayGuard::isOfDriver)) {
      return List.of();
    }
    return namesOf(
        pools.stream()
            .filter(pool -> !pool.template().declaresDriver())
            .filter(
                pool ->
                    pool.template().nodes().stream().anyMatch(it -> ofNeeds.allows(it.labels())))
            .filter(
                pool -> candidatesOf(pool, ofNeeds).stream().noneMatch(it -> isReported(it, pool)))
            .toList());
  }

  private Map<Treatment, List<KarpenterPool>> treatments(AffinityPlan plan) {
    Map<Treatment, List<KarpenterPool>> treated = new EnumMap<>(Treatment.class);
    List<Requirement> late =
        requirementsOf(plan).filter(it -> isLate(it.key()) && !it.values().isEmpty()).toList();
    for (KarpenterPool pool : pools) {
      treated
          .computeIfAbsent(
              isRuledOut(pool, plan) ? Treatment.WHOLE_PLAN : treatmentOf(pool, plan, late),
              key -> new ArrayList<>())
          .add(pool);
    }
    return treated;
  }

  private Treatment treatmentOf(KarpenterPool pool, AffinityPlan plan, List<Requirement> late) {
    List<Requirement> surprising = late.stream().filter(it -> maySurprise(pool, it, plan)).toList();
    boolean restsOnDeclaration =
        surprising.isEmpty()
            && late.stream().anyMatch(RunawayGuard::isOfDriver)
            && UnfitLabels.DRIVER_KEYS.stream().anyMatch(pool.template().labels()::containsKey);
    if (surprising.isEmpty() && !restsOnDeclaration) {
      return Treatment.WHOLE_PLAN;
    }
    List<Node> nodes = candidatesOf(pool, plan);
    List<Node> unfit = nodes.stream().filter(node -> !plan.allows(node.labels())).toList();
    // The newest node stands for the next in its driver and its setup, but not in its hardware.
    boolean nextWillFit =
        surprising.stream().allMatch(this::isOfNeeds)
            && nodes.stream()
                .filter(node -> isReported(node, pool))
                .limit(1)
                .anyMatch(node -> plan.allows(node.labels()));
    if (restsOnDeclaration && unfit.isEmpty()) {
      return Treatment.DECLARED_FIT;
    }
    if (hasExtender) {
      // While a pool is being upgraded, its old nodes must not keep Karpenter from adding new ones.
      return restsOnDeclaration && nextWillFit ? Treatment.WHOLE_PLAN : Treatment.UNCERTAIN;
    }
    if (nextWillFit
        || (restsOnDeclaration && unfit.stream().allMatch(pool.template()::hasChangedSince))) {
      return Treatment.WHOLE_PLAN;
    }
    return unfit.isEmpty() ? Treatment.UNCERTAIN : Treatment.LABELLED_NODES;
  }

  /** Returns whether a node that Karpenter buys for the plan may come to fail the requirement. */
  private boolean maySurprise(KarpenterPool pool, Requirement late, AffinityPlan plan) {
    String key = late.key();
    if (pool.maySurprise(key)) {
      return true;
    }
    return !pool.knowsBeforeLaunch(key)
        && !isOfNeeds(late)
        && !(key.equals(DiscoveryLabels.PRODUCT)
            && excludedProducts(plan).containsAll(late.values()));
  }

  /**
   * Returns the term by which Karpenter may buy from these pools. It has no late labels, except
   * those that Kueue needs to see: Kueue opens a flavor to the pod if any one term allows it.
   */
  private AffinityPlan forNewNodes(List<KarpenterPool> group, AffinityPlan plan) {
    return plan.restrictedTo(
        (key, value) -> {
          Requirement exclusion = Requirement.notIn(key, List.of(value));
          return !isLate(key)
              || (!isOfDriver(exclusion)
                  && fleet.cluster().queues().mayExcludeFlavor(exclusion)
                  && group.stream().noneMatch(pool -> maySurprise(pool, exclusion, plan)));
        });
  }

  /**
   * Drops the values of late labels that decide nothing today: no pool or flavor declares them, and
   * the plan's other labels exclude every node that has them. The extender refuses a later node
   * with such a value. Since the result only allows more nodes, it cannot cause a runaway.
   */
  private AffinityPlan withoutUnusedLateValues(AffinityPlan plan) {
    AffinityPlan early = plan.restrictedTo((key, value) -> !isLate(key));
    List<Map<String, String>> nodes =
        fleet.profiles().stream().map(NodeProfile::labels).filter(early::allows).toList();
    return plan.restrictedTo(
        (key, value) -> {
          Requirement exclusion = Requirement.notIn(key, List.of(value));
          return !isLate(key)
              || !isOfNeeds(exclusion)
              || fleet.cluster().queues().mayExcludeFlavor(exclusion)
              || pools.stream().anyMatch(pool -> pool.mayDeclare(key, value))
              || !nodes.stream().allMatch(exclusion::matches);
        });
  }

  /** Returns the terms that open these pools to the pod again, as far as they have been mended. */
  private Stream<AffinityPlan> forLabelledNodes(List<KarpenterPool> group, AffinityPlan plan) {
    Map<Requirement, List<KarpenterPool>> byProof = new HashMap<>();
    for (KarpenterPool pool : group) {
      proofsOfLabels(pool, plan)
          .forEach(proof -> byProof.computeIfAbsent(proof, key -> new ArrayList<>()).add(pool));
    }
    return byProof.entrySet().stream()
        .sorted(Map.Entry.comparingByKey((one, other) -> one.key().compareTo(other.key())))
        .map(
            it ->
                beside(it.getKey(), it.getValue(), plan)
                    .and(List.of(it.getKey(), selecting(it.getValue()))));
  }

  /**
   * Returns what of the plan a term for these pools needs beside its proof. A bound on the driver
   * replaces the list of unfit drivers, and a pool's instance types imply its hardware labels.
   */
  private AffinityPlan beside(Requirement proof, List<KarpenterPool> group, AffinityPlan plan) {
    List<Node> nodes = group.stream().flatMap(pool -> candidatesOf(pool, plan).stream()).toList();
    return plan.restrictedTo(
        (key, value) -> {
          Requirement exclusion = Requirement.notIn(key, List.of(value));
          if (key.equals(proof.key())) {
            return proof.matches(Map.of(key, value));
          }
          return !isLate(key)
              || fleet.cluster().queues().mayExcludeFlavor(exclusion)
              || isOfDriver(exclusion)
              || group.stream()
                  .anyMatch(
                      pool -> maySurprise(pool, exclusion, plan) || pool.mayDeclare(key, value))
              || nodes.stream().anyMatch(node -> !exclusion.matches(node.labels()));
        });
  }

  /**
   * Returns requirements that a new node of the pool does not meet, each for a term of its own.
   * Where the pool only lacks a declared driver, this is a bound on the driver's label, so
   * Karpenter buys again once the pool declares a fit one. {@code Exists} would not do, since
   * Karpenter merges it with the plan's {@code NotIn} into a plain {@code NotIn}. Nor would a bound
   * below the newest unfit driver.
   */
  private List<Requirement> proofsOfLabels(KarpenterPool pool, AffinityPlan plan) {
    boolean onlyTheDriver =
        !pool.template().declaresDriver()
            && requirementsOf(plan)
                .filter(it -> isLate(it.key()) && !it.values().isEmpty() && !isOfDriver(it))
                .allMatch(
                    it ->
                        !maySurprise(pool, it, plan)
                            || candidatesOf(pool, plan).stream()
                                .allMatch(node -> it.matches(node.labels())));
    Optional<Requirement> newerDriver = onlyTheDriver ? driverBound(plan) : Optional.empty();
    if (newerDriver.isPresent() && !excludesFitNode(newerDriver.get(), pool, plan)) {
      return List.of(newerDriver.get());
    }
    List<Requirement> proofs = new ArrayList<>(newerDriver.stream().toList());
    List<Node> uncovered = new ArrayList<>(pool.current());
    for (Requirement sign : SIGNS_OF_A_REPORT) {
      if (!pool.template().labelKeys().contains(sign.key())
          && uncovered.removeIf(node -> sign.matches(node.labels()))) {
        proofs.add(sign);
      }
    }
    return proofs;
  }

  /**
   * A fit node fails a bound on the driver if it has only the former label, or if the pod's image
   * has compatibility libraries for the node's older branch.
   */
  private static boolean excludesFitNode(Requirement bound, KarpenterPool pool, AffinityPlan plan) {
    return pool.current().stream()
        .anyMatch(node -> plan.allows(node.labels()) && !bound.matches(node.labels()));
  }

  /**
   * A node gets its product's label only after its boot, but Karpenter knows its instance type
   * before. So a plan that excludes a product also excludes the pools' instance types that have it.
   */
  private AffinityPlan withInstanceTypesOfExcludedProducts(AffinityPlan plan) {
    List<GpuModel> models =
        excludedProducts(plan).stream()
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

  /** Returns the products that every term excludes, and that an instance type can foretell. */
  private List<String> excludedProducts(AffinityPlan plan) {
    return plan.coarse().stream()
        .filter(it -> it.key().equals(DiscoveryLabels.PRODUCT) && isLate(it.key()))
        .flatMap(it -> it.values().stream())
        .filter(DiscoveryLabels::isWholeCard)
        .toList();
  }

  /** Returns the pool's nodes that Karpenter could have bought for the pod, from the newest. */
  private List<Node> candidatesOf(KarpenterPool pool, AffinityPlan plan) {
    AffinityPlan early = plan.restrictedTo((key, value) -> !isLate(key));
    return pool.current().stream().filter(node -> early.allows(node.labels())).toList();
  }

  private static boolean isReported(Node node, KarpenterPool pool) {
    return pool.template().declaresDriver()
        ? SIGNS_OF_A_REPORT.stream().anyMatch(sign -> sign.matches(node.labels()))
        : node.facts().driver() != null;
  }

  private boolean isLate(String key) {
    return KarpenterPool.isLate(key) && !isSelected.test(key);
  }

  private boolean isOfNeeds(Requirement requirement) {
    return requirementsOf(ofNeeds).anyMatch(requirement::equals)
        || ofNeeds.coarse().stream().anyMatch(it -> it.implies(requirement));
  }

  private static boolean isOfDriver(Requirement requirement) {
    return UnfitLabels.DRIVER_KEYS.contains(requirement.key()) && !requirement.values().isEmpty();
  }

  private static Stream<Requirement> requirementsOf(AffinityPlan plan) {
    return plan.alternatives().stream().flatMap(List::stream);
  }

  private static Requirement selecting(List<KarpenterPool> group) {
    return new Requirement(NodePool.LABEL, "In", namesOf(group));
  }

  private static List<String> namesOf(List<KarpenterPool> group) {
    return group.stream().map(KarpenterPool::name).toList();
  }
}
