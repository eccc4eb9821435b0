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

/** Which nodes each kind of pod may use. It is the same for every policy. */
final class Eligibility {
  private record Kind(PodRequirements ask, NodeConstraints constraints) {}

  private final Fleet empty;
  private final NodeFilter filter = new NodeFilter();
  private final Map<Kind, BitSet> nodes = new HashMap<>();

  Eligibility(Fleet empty) {
    this.empty = empty;
  }

  /** Places in {@link Fleet#nodes}. Pods of one kind share an instance. */
  BitSet of(TrackedPod pod) {
    return nodes.computeIfAbsent(
        new Kind(PodRequirements.of(pod, empty.cluster()), pod.pod().spec().constraints()),
        this::judge);
  }

  private BitSet judge(Kind kind) {
    var allowed = new BitSet();
    for (int index = 0; index < empty.nodes().size(); index++) {
      Node node = empty.nodes().get(index).node();
      allowed.set(index, filter.allows(kind.ask(), kind.constraints(), node));
    }
    return allowed;
  }
}
