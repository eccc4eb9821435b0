package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.AffinityPlan;
import io.gpuusher.core.admission.affinity.AffinityPlanner;
import io.gpuusher.core.admission.affinity.TermChanges;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.SelectorTerm;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The second step of admission: it decides on a pod's required and preferred node affinity. */
record AffinityChoice(Routing routing, AffinityPlanner planner, Fleet fleet, NodeFilter filter) {
  /** The affinity, and warnings about what it cannot express. */
  record Result(AffinityChanges changes, List<String> warnings) {}

  /** Returns the affinity for a pod that has so far got {@code mutation}. */
  Result choose(Pod pod, Mutation mutation) {
    Needs needs = mutation.needs();
    // The selectors of a pod's claims choose its devices. A pod that is tied to its node cannot be
    // moved: affinity would only leave it pending, or failing in a loop.
    if (!needs.enforced() || pod.demand().isAllClaimed() || pod.isBound() || pod.isOfDaemonSet()) {
      return new Result(AffinityChanges.NONE, List.of());
    }
    String routedTo = mutation.scheduling().schedulerName();
    boolean hasExtender =
        routing
            .extenderSchedulers()
            .contains(routedTo.isEmpty() ? pod.spec().scheduler() : routedTo);
    List<String> warnings = new ArrayList<>();
    AffinityPlan plan = planner.plan(needs, pod, fleet, false);
    if (!hasExtender) {
      var unfit = new UnfitNodes(mutation.admitted(pod, fleet), plan, fleet, filter);
      if (planner.mayAddTo(pod, fleet)) {
        plan = plan.and(unfit.exclude());
      }
      warnings.addAll(unfit.unpromised());
    }
    List<SelectorTerm> own = pod.spec().constraints().terms();
    Optional<TermChanges> inTemplate = plan.into(own);
    Optional<TermChanges> required =
        hasExtender ? planner.plan(needs, pod, fleet, true).into(own) : inTemplate;
    if (required.isEmpty()) {
      warnings.add(
          "added no node affinity: the pod has more than "
              + AffinityPlan.MAX_TERMS
              + " terms of its own");
    }
    return new Result(
        new AffinityChanges(
            required.orElse(TermChanges.NONE),
            inTemplate.orElse(TermChanges.NONE),
            preferences(pod, mutation, hasExtender)),
        warnings);
  }

  private List<Mutation.Preference> preferences(Pod pod, Mutation mutation, boolean hasExtender) {
    if (!planner.mayAddTo(pod, fleet)) {
      return List.of();
    }
    List<Mutation.Preference> preferences =
        new ArrayList<>(LessonPreference.of(mutation.infoOf(pod, fleet), fleet, hasExtender));
    if (!hasExtender) {
      preferences.addAll(
          DoubtedNodes.preferences(
              new PodRequirements(mutation.needs(), pod.demand(), ""), fleet, filter));
    }
    return List.copyOf(preferences);
  }
}
