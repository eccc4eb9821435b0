package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.AffinityPlan;
import io.gpuusher.core.admission.affinity.AffinityPlanner;
import io.gpuusher.core.admission.affinity.Autoscaler;
import io.gpuusher.core.admission.affinity.RunawayGuard;
import io.gpuusher.core.admission.affinity.TermChanges;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.core.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * The second step of admission: it decides on one pod's required and preferred node affinity.
 * {@link Admission} creates an instance for each pod.
 */
final class AffinityChoice {
  /** The affinity, and warnings about what it cannot express. */
  record Result(AffinityChanges changes, List<String> warnings) {}

  private final AffinityPlanner planner;
  private final Fleet fleet;
  private final NodeFilter filter;
  private final PodInfo info;
  private final Pod pod;
  private final boolean hasExtender;
  private final Autoscaler autoscaler;

  /**
   * Prepares the choice.
   *
   * @param info the pod with its tolerations and runtime class, and with only its author's affinity
   */
  AffinityChoice(
      AffinityPlanner planner, Fleet fleet, NodeFilter filter, PodInfo info, boolean hasExtender) {
    this.planner = planner;
    this.fleet = fleet;
    this.filter = filter;
    this.info = info;
    this.pod = info.pod();
    this.hasExtender = hasExtender;
    this.autoscaler = planner.autoscaler(fleet);
  }

  Result choose() {
    // The selectors of a pod's claims choose its devices. A pod that is tied to its node cannot be
    // moved: affinity would only leave it pending, or failing in a loop.
    if (!info.enforced() || pod.demand().isAllClaimed() || pod.isBound() || pod.isOfDaemonSet()) {
      return new Result(AffinityChanges.NONE, List.of());
    }
    if (!planner.mayAddTo(pod, fleet)) {
      return new Result(
          AffinityChanges.NONE,
          hasExtender ? List.of() : unfitNodes(planOfNeeds(false)).unpromised());
    }
    // In a cluster that does not grow, the extender's refusal is better than a longer affinity: it
    // tells the pod's author more, and ends if the node is changed. But Kueue does not see it.
    boolean extenderSuffices = hasExtender && autoscaler == Autoscaler.NONE && !isOfKueue();
    List<String> warnings = new ArrayList<>();
    Optional<TermChanges> changes =
        (extenderSuffices ? planForToday() : lastingPlan(warnings)).into(ownTerms());
    if (changes.isEmpty()) {
      warnings.add(
          "added no node affinity: the pod has more than "
              + AffinityPlan.MAX_TERMS
              + " terms of its own. Fix: merge some of them");
    }
    TermChanges required = changes.orElse(TermChanges.NONE);
    Supplier<TermChanges> inTemplate =
        extenderSuffices
            ? () -> lastingPlan(new ArrayList<>()).into(ownTerms()).orElse(TermChanges.NONE)
            : () -> required;
    List<Mutation.Preference> preferred =
        new PreferredTerms(info, required, planner, fleet, filter).choose(hasExtender);
    return new Result(new AffinityChanges(required, inTemplate, preferred), warnings);
  }

  /** Returns the shortest plan, which leaves single nodes and later nodes to the extender. */
  private AffinityPlan planForToday() {
    AffinityPlan ofNeeds = planOfNeeds(true);
    return planner.complete(
        ofNeeds.and(unfitNodes(ofNeeds).excludeHardware()),
        planner.guard(ofNeeds, key -> false, fleet, hasExtender),
        fleet);
  }

  /** Returns the plan that also serves Kueue, an autoscaler, and nodes that join later. */
  private AffinityPlan lastingPlan(List<String> warnings) {
    AffinityPlan ofNeeds = planOfNeeds(false);
    UnfitNodes unfit = unfitNodes(ofNeeds);
    AffinityPlan plan = ofNeeds.and(unfit.excludeHardware());
    if (autoscaler != Autoscaler.KARPENTER) {
      plan = plan.and(unfit.excludeByName());
    }
    Optional<FlavorExclusions> flavors = FlavorExclusions.of(info.tracked(), fleet);
    RunawayGuard guard =
        planner.guard(
            ofNeeds,
            key -> flavors.isPresent() && flavors.get().selectsBy(key),
            fleet,
            hasExtender);
    UnaryOperator<AffinityPlan> complete = it -> planner.complete(it, guard, fleet);
    AffinityPlan completed =
        complete.apply(flavors.isPresent() ? flavors.get().addTo(plan, complete) : plan);

    if (!hasExtender) {
      warnings.addAll(unfit.unpromised());
      guard
          .poolsOfUncheckedDriver(planner.demands(info.tracked().needs(), pod.demand(), fleet))
          .stream()
          .limit(1)
          .forEach(pool -> warnings.add(uncheckedDriver(pool)));
    }
    flavors.ifPresent(it -> warnings.addAll(it.warnings(completed)));
    return completed;
  }

  private static String uncheckedDriver(String pool) {
    return "the pod may be bound to a new node of the pool "
        + Text.plain(pool, 63)
        + " before that node's driver is known. Fix: add the label "
        + DiscoveryLabels.DRIVER_BRANCH
        + " to the pool's template";
  }

  private AffinityPlan planOfNeeds(boolean forToday) {
    return planner.plan(info.tracked().needs(), pod, fleet, forToday);
  }

  private UnfitNodes unfitNodes(AffinityPlan plan) {
    return new UnfitNodes(info, plan, fleet, filter, hasExtender, autoscaler);
  }

  private boolean isOfKueue() {
    return pod.labels().keySet().stream().anyMatch(key -> key.startsWith("kueue.x-k8s.io/"));
  }

  private List<SelectorTerm> ownTerms() {
    return pod.spec().constraints().terms();
  }
}
