package io.gpuusher.insight.simulate;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/**
 * Caches which nodes each kind of pod may use, regardless of free capacity. Every policy uses the
 * same answer, so the simulation compares only how they pack.
 */
final class Eligibility {
  private record Kind(PodRequirements requirements, NodeConstraints constraints) {}

  private final Fleet empty;
  private final NodeFilter filter = new NodeFilter();
  private final Map<Kind, BitSet> nodes = new HashMap<>();

  Eligibility(Fleet empty) {
    this.empty = empty;
  }

  /**
   * Returns the allowed nodes as indexes into {@link Fleet#nodes}. Pods of one kind share the same
   * set, so the caller must not modify it.
   */
  BitSet of(TrackedPod pod) {
    return nodes.computeIfAbsent(
        new Kind(PodRequirements.of(pod, empty.cluster()), pod.pod().spec().constraints()),
        this::judge);
  }

  private BitSet judge(Kind kind) {
    var allowed = new BitSet();
    for (int index = 0; index < empty.nodes().size(); index++) {
      Node node = empty.nodes().get(index).node();
      allowed.set(index, filter.allows(kind.requirements(), kind.constraints(), node));
    }
    return allowed;
  }
}
