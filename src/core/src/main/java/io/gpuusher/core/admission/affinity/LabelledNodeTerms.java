package io.gpuusher.core.admission.affinity;

import io.gpuusher.core.fleet.Queues;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Requirement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Writes the terms for the pools whose treatment is {@link PoolTreatment#LABELLED_NODES}. Each term
 * has a <em>proof</em>: a requirement that only a node with its late labels can meet. So the pod
 * can use the fit nodes that such a pool already has, and Karpenter buys no further one by that
 * term.
 */
record LabelledNodeTerms(LateLabels lateLabels, Queues queues) {
  /** Returns the terms that open these pools to the pod again, as far as they have been mended. */
  Stream<AffinityPlan> termsFor(List<KarpenterPool> group, AffinityPlan plan) {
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
                    .and(List.of(it.getKey(), KarpenterPool.selecting(it.getValue()))));
  }

  /**
   * Returns what of the plan a term for these pools needs beside its proof. A bound on the driver
   * replaces the list of unfit drivers, and a pool's instance types imply its hardware labels.
   */
  private AffinityPlan beside(Requirement proof, List<KarpenterPool> group, AffinityPlan plan) {
    List<Node> nodes =
        group.stream().flatMap(pool -> lateLabels.candidatesOf(pool, plan).stream()).toList();
    return plan.restrictedTo(
        (key, value) -> {
          Requirement exclusion = Requirement.notIn(key, List.of(value));
          if (key.equals(proof.key())) {
            return proof.matches(Map.of(key, value));
          }
          return !lateLabels.isLate(key)
              || queues.mayExcludeFlavor(exclusion)
              || LateLabels.isOfDriver(exclusion)
              || group.stream()
                  .anyMatch(
                      pool ->
                          lateLabels.maySurprise(pool, exclusion, plan)
                              || pool.mayDeclare(key, value))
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
            && lateLabels
                .exclusionsIn(plan)
                .filter(it -> !LateLabels.isOfDriver(it))
                .allMatch(
                    it ->
                        !lateLabels.maySurprise(pool, it, plan)
                            || lateLabels.candidatesOf(pool, plan).stream()
                                .allMatch(node -> it.matches(node.labels())));
    Optional<Requirement> newerDriver =
        onlyTheDriver ? lateLabels.driverBound(plan) : Optional.empty();
    if (newerDriver.isPresent() && !pool.hasFitNodeThatFails(newerDriver.get(), plan)) {
      return List.of(newerDriver.get());
    }
    List<Requirement> proofs = new ArrayList<>(newerDriver.stream().toList());
    List<Node> uncovered = new ArrayList<>(pool.current());
    for (Requirement sign : KarpenterPool.SIGNS_OF_A_REPORT) {
      if (!pool.template().labelKeys().contains(sign.key())
          && uncovered.removeIf(node -> sign.matches(node.labels()))) {
        proofs.add(sign);
      }
    }
    return proofs;
  }
}
