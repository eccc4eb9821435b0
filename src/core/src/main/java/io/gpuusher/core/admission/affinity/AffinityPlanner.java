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
import io.gpuusher.core.verdict.Effect;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans the affinity that excludes the nodes whose labels prove them unfit for a pod. Plans are
 * cached until the kinds of node in the cluster change. Any thread may call this class.
 */
public final class AffinityPlanner {
  private static final int REMEMBERED_PLANS = 256;
  private static final String COMPUTE_CLASS = "cloud.google.com/compute-class";
  private static final List<String> DEFAULT_COMPUTE_CLASS =
      List.of(
          "cloud.google.com/default-compute-class",
          "cloud.google.com/default-compute-class-non-daemonset");

  /**
   * Three plans for the same needs, each shorter than the one before.
   *
   * @param anyCluster names every label value that would prove a node unfit anywhere
   * @param thisCluster leaves out the labels that no node of this cluster can have, such as those
   *     of other clouds
   * @param today also leaves out the values that no current node has
   * @param doubted what a node must meet, beside the plan, not to be highly doubted
   */
  private record Plans(
      AffinityPlan anyCluster,
      AffinityPlan thisCluster,
      AffinityPlan today,
      List<Requirement> doubted) {}

  /** The plans that have been computed for one state of the cluster's nodes. */
  private record Known(
      Fleet fleet,
      CloudProfile platform,
      List<KarpenterPool> pools,
      Map<PodRequirements, Plans> plans) {}

  private final Catalogue catalogue;
  private final AffinityMode mode;
  private final boolean demandLabels;
  private volatile @Nullable Known known;

  /**
   * Creates a planner. With {@code demandLabels}, a declared need also excludes the nodes that lack
   * the labels to check it.
   */
  public AffinityPlanner(Catalogue catalogue, AffinityMode mode, boolean demandLabels) {
    this.catalogue = catalogue;
    this.mode = mode;
    this.demandLabels = demandLabels;
  }

  /**
   * Returns everything that the needs demand of labels, whether or not this cluster uses those
   * labels.
   */
  public AffinityPlan demands(Needs needs, GpuDemand demand, Fleet fleet) {
    return plans(needs, demand, fleet).anyCluster();
  }

  /**
   * Returns false if the pod must get no node affinity, required or preferred: by the operator's
   * setting, on GKE Autopilot, or because it selects a compute class.
   */
  public boolean mayAddTo(Pod pod, Fleet fleet) {
    return mode == AffinityMode.AUTO
        ? !knownOf(fleet).platform().autopilot() && !selectsComputeClass(pod, fleet)
        : mode == AffinityMode.ALWAYS;
  }

  /**
   * Returns the affinity to add to the pod. The shortest plan, which names only the values of
   * today's nodes, is enough when no autoscaler reads the affinity and the extender will judge any
   * node that joins later.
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

  /**
   * Returns the autoscaler that may add nodes. With {@code affinity: always}, the operator says
   * that there is an autoscaler even if the nodes show no sign of it.
   */
  public Autoscaler autoscaler(Fleet fleet) {
    Autoscaler seen = knownOf(fleet).platform().autoscaler();
    return mode == AffinityMode.ALWAYS && seen == Autoscaler.NONE ? Autoscaler.OTHER : seen;
  }

  /** Returns the guard for a pod's plan. {@link LateLabels} describes the first two parameters. */
  public RunawayGuard guard(
      AffinityPlan ofNeeds, Predicate<String> isSelected, Fleet fleet, boolean hasExtender) {
    return new RunawayGuard(
        knownOf(fleet).pools(), new LateLabels(ofNeeds, isSelected), hasExtender, fleet);
  }

  /**
   * Makes a plan safe for Karpenter, and adds the terms that exclude faulty nodes. The caller must
   * add nothing afterwards, since the guard would not cover it.
   */
  public AffinityPlan complete(AffinityPlan plan, RunawayGuard guard, Fleet fleet) {
    return HealthTerms.addTo(guard.apply(plan), autoscaler(fleet), fleet);
  }

  /** Returns the expressions of a preferred term that avoids the highly doubted kinds of node. */
  public List<Requirement> avoidingDoubts(Needs needs, GpuDemand demand, Fleet fleet) {
    return plans(needs, demand, fleet).doubted();
  }

  /**
   * Returns whether a preferred term may name this label. Karpenter first tries a preferred term as
   * if it were required, so the term must not name a label whose value Karpenter cannot predict for
   * a new node.
   */
  public boolean mayPrefer(String key, Fleet fleet) {
    return knownOf(fleet).pools().stream().noneMatch(pool -> pool.maySurprise(key));
  }

  /** Google advises against any other hard selector beside a compute class. */
  private static boolean selectsComputeClass(Pod pod, Fleet fleet) {
    NodeConstraints own = pod.spec().constraints();
    return own.selector().containsKey(COMPUTE_CLASS)
        || DEFAULT_COMPUTE_CLASS.stream()
            .anyMatch(fleet.cluster().labelsOf(pod.namespace())::containsKey)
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
            fleet,
            platform,
            KarpenterPool.allOf(fleet),
            last != null && plansHold ? last.plans() : new ConcurrentHashMap<>());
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
            requirements -> plans(requirements, fleet.profiles(), state.platform()));
  }

  private Plans plans(PodRequirements requirements, Set<NodeProfile> seen, CloudProfile platform) {
    UnfitLabels labels = new UnfitLabels(requirements, catalogue, seen, Effect.UNENFORCED);
    List<Requirement> exclusions = labels.exclusions();
    AffinityPlan byCapability = CapabilityTerms.plan(labels::unfit);
    Set<String> unfitMajors =
        seen.stream()
            .filter(profile -> !byCapability.allows(profile.labels()))
            .map(profile -> profile.labels().getOrDefault(DiscoveryLabels.CAPABILITY_MAJOR, ""))
            .collect(Collectors.toSet());
    Predicate<Capability> unfitToday =
        it -> unfitMajors.contains(String.valueOf(it.major())) && labels.unfit(it);
    AffinityPlan whole = withDemandedLabels(byCapability.and(exclusions), requirements);
    var size = new PlanSize(platform, seen, catalogue);
    AffinityPlan here = size.shorten(whole.restrictedTo(platform::mayHave));
    return new Plans(
        whole,
        here,
        withDemandedLabels(CapabilityTerms.plan(unfitToday).and(exclusions), requirements)
            .restrictedTo(size::isOnANode),
        size.leavesRoomForDoubts(here) ? doubted(requirements, whole, size) : List.of());
  }

  /**
   * Returns the requirements that avoid the highly doubted label values, except those that the
   * required plan excludes anyway. Without Karpenter, only the values of today's nodes matter.
   * Karpenter also applies the term to nodes that it may buy, so it gets all values, but no label
   * that is written after a node's boot.
   */
  private List<Requirement> doubted(
      PodRequirements requirements, AffinityPlan required, PlanSize size) {
    var labels = new UnfitLabels(requirements, catalogue, size.seen(), Effect.HIGH_DOUBT);
    List<Requirement> term = CapabilityTerms.plan(labels::unfit).and(labels.exclusions()).coarse();
    CloudProfile platform = size.platform();
    AffinityPlan avoided =
        new AffinityPlan(List.of(term), term)
            .restrictedTo(
                (key, value) ->
                    platform.autoscaler() == Autoscaler.KARPENTER
                        ? !KarpenterPool.isLate(key) && platform.mayHave(key, value)
                        : size.isOnANode(key, value));
    return size.withoutImpliedInstanceTypes(avoided)
        .restrictedTo(
            (key, value) ->
                required.coarse().stream()
                    .noneMatch(it -> it.implies(Requirement.notIn(key, List.of(value)))))
        .coarse();
  }

  private AffinityPlan withDemandedLabels(AffinityPlan plan, PodRequirements requirements) {
    if (!demandLabels) {
      return plan;
    }
    AffinityPlan labelled = plan.and(DemandedLabels.always(requirements));
    return new AffinityPlan(
        labelled.alternatives().stream()
            .flatMap(
                first ->
                    DemandedLabels.oneOf(requirements).stream()
                        .map(last -> Stream.concat(first.stream(), last.stream()).toList()))
            .toList(),
        labelled.coarse());
  }
}
