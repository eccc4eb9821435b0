package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Caches, for nominations, which GPU nodes a pod's selector, affinity, tolerations and volumes
 * allow. The cache is cleared when any node changes.
 */
public final class SelectedNodes {
  private static final int MAX_CONSTRAINTS = 256;

  private final Map<NodeConstraints, BitSet> known = new HashMap<>();
  private long revision = -1;

  /**
   * Returns the indexes in {@link Fleet#nodes} of the allowed GPU nodes. There are none for a pod
   * with a volume whose nodes are unknown.
   */
  public BitSet of(Pod pod, Fleet fleet) {
    NodeConstraints own = pod.spec().constraints();
    var selected = (BitSet) of(own.onNodesAlone(), fleet).clone();
    for (String claim : own.volumeClaims()) {
      selected.and(
          fleet
              .volumes()
              .affinityOf(pod.namespace(), claim)
              .map(terms -> of(NodeConstraints.NONE.with(terms, own.tolerations()), fleet))
              .orElseGet(BitSet::new));
    }
    return selected;
  }

  private BitSet of(NodeConstraints constraints, Fleet fleet) {
    if (revision != fleet.nodesRevision() || known.size() >= MAX_CONSTRAINTS) {
      revision = fleet.nodesRevision();
      known.clear();
    }
    return known.computeIfAbsent(constraints, it -> select(it, fleet.nodes()));
  }

  private static BitSet select(NodeConstraints constraints, List<NodeState> nodes) {
    var selected = new BitSet(nodes.size());
    for (int at = 0; at < nodes.size(); at++) {
      Node node = nodes.get(at).node();
      selected.set(at, node.isGpuNode() && node.admits(constraints));
    }
    return selected;
  }
}
