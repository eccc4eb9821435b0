package io.gpuusher.core.admission.affinity;

import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Requirement;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * How a pod may use one Karpenter pool without making it buy node after node. {@link RunawayGuard}
 * writes the terms for the pools in the order of these constants.
 */
enum PoolTreatment {
  /** No new node will surprise the plan, so the pool needs no term of its own. */
  WHOLE_PLAN,
  /**
   * The pool declares a fit driver, and its term leaves the late labels out. If the declaration is
   * wrong, the first node still matches, and Karpenter buys no second.
   */
  DECLARED_FIT,
  /** Like {@link #DECLARED_FIT}, but the pool's next node may well be unfit. */
  UNCERTAIN,
  /**
   * The pool has an unfit node, and no extender would keep the pod off it. The pool's term holds
   * the whole plan and demands a label that a new node lacks, so Karpenter buys nothing by it.
   */
  LABELLED_NODES;

  /** Groups the pools by the treatment that each needs under the plan. */
  static Map<PoolTreatment, List<KarpenterPool>> group(
      List<KarpenterPool> pools, AffinityPlan plan, LateLabels lateLabels, boolean hasExtender) {
    Map<PoolTreatment, List<KarpenterPool>> treated = new EnumMap<>(PoolTreatment.class);
    List<Requirement> late = lateLabels.exclusionsIn(plan).toList();
    for (KarpenterPool pool : pools) {
      treated
          .computeIfAbsent(
              pool.isRuledOutBy(plan) ? WHOLE_PLAN : of(pool, plan, late, lateLabels, hasExtender),
              key -> new ArrayList<>())
          .add(pool);
    }
    return treated;
  }

  private static PoolTreatment of(
      KarpenterPool pool,
      AffinityPlan plan,
      List<Requirement> late,
      LateLabels lateLabels,
      boolean hasExtender) {
    List<Requirement> surprising =
        late.stream().filter(it -> lateLabels.maySurprise(pool, it, plan)).toList();
    boolean restsOnDeclaration =
        surprising.isEmpty()
            && late.stream().anyMatch(LateLabels::isOfDriver)
            && UnfitLabels.DRIVER_KEYS.stream().anyMatch(pool.template().labels()::containsKey);
    if (surprising.isEmpty() && !restsOnDeclaration) {
      return WHOLE_PLAN;
    }
    List<Node> nodes = lateLabels.candidatesOf(pool, plan);
    List<Node> unfit = nodes.stream().filter(node -> !plan.allows(node.labels())).toList();
    // The newest node stands for the next in its driver and its setup, but not in its hardware.
    boolean nextWillFit =
        surprising.stream().allMatch(lateLabels::isOfNeeds)
            && nodes.stream()
                .filter(pool::hasReportOn)
                .limit(1)
                .anyMatch(node -> plan.allows(node.labels()));
    if (restsOnDeclaration && unfit.isEmpty()) {
      return DECLARED_FIT;
    }
    if (hasExtender) {
      // While a pool is being upgraded, its old nodes must not keep Karpenter from adding new ones.
      return restsOnDeclaration && nextWillFit ? WHOLE_PLAN : UNCERTAIN;
    }
    if (nextWillFit
        || (restsOnDeclaration && unfit.stream().allMatch(pool.template()::hasChangedSince))) {
      return WHOLE_PLAN;
    }
    return unfit.isEmpty() ? UNCERTAIN : LABELLED_NODES;
  }
}
