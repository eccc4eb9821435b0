package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.AffinityPlan;
import io.gpuusher.core.admission.affinity.AffinityPlanner;
import io.gpuusher.core.admission.affinity.Autoscaler;
import io.gpuusher.core.admission.affinity.TermChanges;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Requirement;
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
    Autoscaler autoscaler = planner.autoscaler(fleet);
    AffinityPlan forTemplate = planner.plan(needs, pod, fleet, false);
    var unfit =
        new UnfitNodes(
            mutation.admitted(pod, fleet), forTemplate, fleet, filter, hasExtender, autoscaler);
    if (!planner.mayAddTo(pod, fleet)) {
      return new Result(AffinityChanges.NONE, hasExtender ? List.of() : unfit.unpromised());
    }
    List<Requirement> hardware = unfit.excludeHardware();
    List<Requirement> names =
        autoscaler == Autoscaler.KARPENTER ? List.of() : unfit.excludeByName();
    forTemplate = planner.complete(forTemplate.and(hardware).and(names), fleet, hasExtender);
    List<String> warnings = new ArrayList<>(hasExtender ? List.of() : unfit.unpromised());
    Optional<FlavorExclusions> flavors =
        FlavorExclusions.of(
            mutation.admitted(pod, fleet), fleet, key -> planner.mayPrefer(key, fleet));
    if (flavors.isPresent()) {
      forTemplate = flavors.get().addTo(forTemplate);
      warnings.addAll(flavors.get().warnings(forTemplate));
    }
    // In a cluster that does not grow, only Kueue could use the names. Otherwise the extender's
    // refusal is better: it tells the pod's author more, and ends if the node is changed.
    boolean queued =
        pod.labels().keySet().stream().anyMatch(key -> key.startsWith("kueue.x-k8s.io/"));
    AffinityPlan forPod =
        hasExtender && autoscaler == Autoscaler.NONE && !queued
            ? planner.complete(planner.plan(needs, pod, fleet, true).and(hardware), fleet, true)
            : forTemplate;

    List<SelectorTerm> own = pod.spec().constraints().terms();
    Optional<TermChanges> changes = forPod.into(own);
    if (changes.isEmpty()) {
      warnings.add(
          "added no node affinity: the pod has more than "
              + AffinityPlan.MAX_TERMS
              + " terms of its own");
    }
    TermChanges required = changes.orElse(TermChanges.NONE);
    TermChanges inTemplate = forTemplate.into(own).orElse(TermChanges.NONE);
    PodInfo admitted =
        mutation.with(new AffinityChanges(required, inTemplate, List.of())).infoOf(pod, fleet);
    List<Mutation.Preference> preferred =
        new PreferredTerms(admitted, planner, fleet, filter).choose(hasExtender);
    return new Result(new AffinityChanges(required, inTemplate, preferred), warnings);
  }
}
