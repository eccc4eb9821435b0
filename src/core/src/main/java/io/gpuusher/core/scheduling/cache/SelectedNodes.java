package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Caches, for nominations, which GPU nodes a pod's selector, affinity and tolerations allow. The
 * cache is cleared when any node changes.
 */
public final class SelectedNodes {
  private static final int MAX_CONSTRAINTS = 256;

  private final Map<NodeConstraints, BitSet> known = new HashMap<>();
  private long revision = -1;

  /** Returns the indexes in {@link Fleet#nodes} of the allowed GPU nodes. */
  public BitSet of(NodeConstraints constraints, Fleet fleet) {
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
