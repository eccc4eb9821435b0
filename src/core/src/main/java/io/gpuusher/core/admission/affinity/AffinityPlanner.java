package io.gpuusher.core.admission.affinity;

import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeProfile;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Requirement;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans affinity that rules out the nodes whose labels prove them unfit. It uses {@code NotIn}, so
 * that nodes without labels pass, as an autoscaler's empty pools must. Safe for any thread.
 */
public final class AffinityPlanner {
  private static final int REMEMBERED_PLANS = 256;
  private static final int SMALL_BYTES = 1200;
  private static final String COMPUTE_CLASS = "cloud.google.com/compute-class";
  private static final String DEFAULT_COMPUTE_CLASS = "cloud.google.com/default-compute-class";

  /** The same demands, in ever fewer words. */
  private record Plans(AffinityPlan anyCluster, AffinityPlan thisCluster, AffinityPlan today) {}

  /** What was worked out for one state of the nodes. */
  private record Known(Fleet fleet, CloudProfile platform, Map<PodRequirements, Plans> plans) {}

  private final Catalogue catalogue;
  private final AffinityMode mode;
  private final boolean demandLabels;
  private volatile @Nullable Known known;

  /** With {@code demandLabels}, a declared need also rules out nodes that lack its labels. */
  public AffinityPlanner(Catalogue catalogue, AffinityMode mode, boolean demandLabels) {
    this.catalogue = catalogue;
    this.mode = mode;
    this.demandLabels = demandLabels;
  }

  /** All that the needs demand of labels, whether or not this cluster has them. */
  public AffinityPlan demands(Needs needs, GpuDemand demand, Fleet fleet) {
    return plans(needs, demand, fleet).anyCluster();
  }

  /** False where the pod is to get no node affinity of any kind. */
  public boolean mayAddTo(Pod pod, Fleet fleet) {
    return mode == AffinityMode.AUTO
        ? !knownOf(fleet).platform().autopilot() && !selectsComputeClass(pod, fleet)
        : mode == AffinityMode.ALWAYS;
  }

  /**
   * What to add to the pod. Where no autoscaler reads it, it names only what today's nodes have,
   * provided that an extender will judge the nodes that join while the pod waits.
   */
  public AffinityPlan plan(Needs needs, Pod pod, Fleet fleet, boolean hasExtender) {
    if (!mayAddTo(pod, fleet)) {
      return AffinityPlan.NONE;
    }
    Plans plans = plans(needs, pod.demand(), fleet);
    if (mode == AffinityMode.ALWAYS) {
      return plans.anyCluster();
    }
    return hasExtender && !knownOf(fleet).platform().mayGrow()
        ? plans.today()
        : plans.thisCluster();
  }

  /** Google advises against any other hard selector beside a compute class. */
  private static boolean selectsComputeClass(Pod pod, Fleet fleet) {
    NodeConstraints own = pod.spec().constraints();
    return own.selector().containsKey(COMPUTE_CLASS)
        || fleet.cluster().labelsOf(pod.namespace()).containsKey(DEFAULT_COMPUTE_CLASS)
        || own.terms().stream()
            .flatMap(term -> term.expressions().stream())
            .anyMatch(it -> it.key().equals(COMPUTE_CLASS) && it.operator().equals("In"));
  }

  private Known knownOf(Fleet fleet) {
    Known last = known;
    if (last != null
        && last.fleet().hasSameIndexesAs(fleet)
        && last.fleet().nodesRevision() == fleet.nodesRevision()
        && last.fleet().cluster().pools().equals(fleet.cluster().pools())) {
      return last;
    }
    CloudProfile platform = CloudProfile.of(fleet);
    boolean plansHold =
        last != null
            && last.platform().equals(platform)
            && last.fleet().profiles().equals(fleet.profiles());
    var next =
        new Known(
            fleet, platform, last != null && plansHold ? last.plans() : new ConcurrentHashMap<>());
    known = next;
    return next;
  }

  private Plans plans(Needs needs, GpuDemand demand, Fleet fleet) {
    Known state = knownOf(fleet);
    if (state.plans().size() >= REMEMBERED_PLANS) {
      state.plans().clear();
    }
    return state
        .plans()
        .computeIfAbsent(
            new PodRequirements(needs.anonymous().withMode(Mode.ENFORCE), demand, ""),
            ask -> plans(ask, fleet.profiles(), state.platform()));
  }

  private Plans plans(PodRequirements ask, Set<NodeProfile> seen, CloudProfile platform) {
    UnfitLabels labels = new UnfitLabels(ask, catalogue, seen);
    List<Requirement> exclusions = labels.exclusions();
    AffinityPlan byCapability = CapabilityTerms.plan(labels::unfit);
    Set<String> unfitMajors =
        seen.stream()
            .filter(profile -> !byCapability.allows(profile.labels()))
            .map(profile -> profile.labels().getOrDefault(DiscoveryLabels.CAPABILITY_MAJOR, ""))
            .collect(Collectors.toSet());
    Predicate<Capability> unfitToday =
        it -> unfitMajors.contains(String.valueOf(it.major())) && labels.unfit(it);
    AffinityPlan whole = withDemandedLabels(byCapability.and(exclusions), ask);
    BiPredicate<String, String> onANode =
        (key, value) -> seen.stream().anyMatch(it -> value.equals(it.labels().get(key)));
    AffinityPlan here = whole.naming(platform::mayHave);
    if (!platform.mayGrow() && here.bytes() > SMALL_BYTES) {
      // The sizes of memory are the longest list by far.
      here = here.naming(onANode.or((key, value) -> !key.endsWith(DiscoveryLabels.MEMORY_SUFFIX)));
    }
    return new Plans(
        whole,
        here,
        withDemandedLabels(CapabilityTerms.plan(unfitToday).and(exclusions), ask).naming(onANode));
  }

  private AffinityPlan withDemandedLabels(AffinityPlan plan, PodRequirements ask) {
    if (!demandLabels) {
      return plan;
    }
    AffinityPlan labelled = plan.and(DemandedLabels.always(ask));
    return new AffinityPlan(
        labelled.alternatives().stream()
            .flatMap(
                first ->
                    DemandedLabels.oneOf(ask).stream()
                        .map(last -> Stream.concat(first.stream(), last.stream()).toList()))
            .toList(),
        labelled.coarse());
  }
}
