package io.gpuusher.core.admission.affinity;

import io.gpuusher.core.fleet.NodeProfile;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.InstanceType;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Shortens a long plan by dropping the values that other labels of the same node make redundant.
 * Every node of today is judged as before.
 */
record PlanSize(CloudProfile platform, Set<NodeProfile> seen, Catalogue catalogue) {
  /**
   * Leaves room, within 1,500 bytes, for the agent's labels, a preferred term and the JSON around.
   */
  private static final int SMALL_BYTES = 1000;

  /** Karpenter also gets a preferred term for nodes that do not exist yet, which is longer. */
  static final int SMALL_BYTES_UNDER_KARPENTER = 800;

  AffinityPlan shorten(AffinityPlan plan) {
    int small = smallBytesFor(plan);
    AffinityPlan shorter = plan;
    // In a known cloud, the instance type tells a new node's memory and capability.
    boolean knownCloud = !platform.isUnknown();
    if (shorter.bytes() > small && (knownCloud || !platform.mayGrow())) {
      shorter =
          shorter.restrictedTo(
              (key, value) ->
                  !key.endsWith(DiscoveryLabels.MEMORY_SUFFIX) || isOnANode(key, value));
    }
    if (shorter.bytes() > small && knownCloud) {
      var oneTerm = new AffinityPlan(List.of(shorter.coarse()), shorter.coarse());
      if (judgeAlike(shorter, oneTerm)) {
        shorter = oneTerm;
      }
    }
    return shorter.bytes() > small ? withoutImpliedInstanceTypes(shorter) : shorter;
  }

  /** Karpenter gives a node the name of its GPU, which says the same as many instance types. */
  AffinityPlan withoutImpliedInstanceTypes(AffinityPlan plan) {
    if (!platform.poolsKnown()) {
      return plan;
    }
    AffinityPlan excluding =
        plan.restrictedTo((key, value) -> key.endsWith("gpu-name")).withoutDemandedLabels();
    Set<String> implied =
        InstanceType.PROVIDERS.stream()
            .flatMap(group -> InstanceType.of(group, catalogue).stream())
            .filter(type -> !excluding.allows(type.labels()))
            .map(type -> type.labels().getOrDefault(InstanceType.LABEL, ""))
            .collect(Collectors.toCollection(HashSet::new));
    seen.stream()
        .filter(profile -> excluding.allows(profile.labels()))
        .forEach(profile -> implied.remove(profile.labels().getOrDefault(InstanceType.LABEL, "")));
    return plan.restrictedTo(
        (key, value) ->
            !key.equals(InstanceType.LABEL)
                || (InstanceType.isUncounted(value)
                    ? isOnANode(key, value)
                    : !implied.contains(value)));
  }

  /** Only Karpenter needs a preferred term from a pod that the extender ranks. */
  boolean leavesRoomForDoubts(AffinityPlan plan) {
    return platform.autoscaler() == Autoscaler.KARPENTER || plan.bytes() <= SMALL_BYTES;
  }

  boolean isOnANode(String key, String value) {
    return seen.stream().anyMatch(profile -> value.equals(profile.labels().get(key)));
  }

  private int smallBytesFor(AffinityPlan plan) {
    if (!platform.poolsKnown()) {
      return SMALL_BYTES;
    }
    // RunawayGuard may repeat such a plan in a second term.
    boolean mayBeSplit =
        plan.alternatives().stream()
            .flatMap(List::stream)
            .anyMatch(it -> KarpenterPool.isLate(it.key()));
    return mayBeSplit ? SMALL_BYTES_UNDER_KARPENTER / 2 : SMALL_BYTES_UNDER_KARPENTER;
  }

  private boolean judgeAlike(AffinityPlan one, AffinityPlan other) {
    return seen.stream().allMatch(it -> one.allows(it.labels()) == other.allows(it.labels()));
  }
}
