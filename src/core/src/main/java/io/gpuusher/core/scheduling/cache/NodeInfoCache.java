package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.filter.LinkForecasts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.scheduling.packing.Packing;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link NodeInfo} for each node of the newest snapshot, and updates only those whose node
 * or pods have changed.
 */
@SuppressWarnings(
    "ReferenceEquality") // Unchanged parts are the same instance in successive snapshots.
public final class NodeInfoCache {
  private final List<String> groupLevels;
  private final Packing packing;
  private final RelatedPods related;
  private final LinkForecasts forecasts = new LinkForecasts();
  private @Nullable Fleet fleet;
  private NodeInfo[] nodeInfos = {};

  public NodeInfoCache(List<String> groupLevels, Packing packing, RelatedPods related) {
    this.groupLevels = groupLevels;
    this.packing = packing;
    this.related = related;
  }

  /**
   * Returns the nodes in the order of {@link Fleet#nodes}. The array is replaced when nodes are
   * added or removed.
   */
  public NodeInfo[] all() {
    return nodeInfos;
  }

  public void update(Fleet next, long now) {
    if (fleet == null) {
      packing.learn(next, next.pods().stream());
    } else if (fleet.nodes() == next.nodes()) {
      fleet = next;
      return;
    }
    if (fleet == null || !fleet.hasSameIndexesAs(next)) {
      reindex(next, now);
    }
    List<NodeState> states = next.nodes();
    for (int index = 0; index < nodeInfos.length; index++) {
      if (nodeInfos[index].state != states.get(index)) {
        learnNewcomers(next, states.get(index));
        update(nodeInfos[index], states.get(index), now);
      }
    }
    fleet = next;
  }

  /** Creates an entry, without pods, for a node that is not in the cache. */
  public NodeInfo unlisted(Node node) {
    NodeState state = NodeState.empty(node);
    var nodeInfo = new NodeInfo(state);
    nodeInfo.domains = Domain.of(node, groupLevels);
    nodeInfo.update(state, forecasts.occupancy(state));
    return nodeInfo;
  }

  private void reindex(Fleet next, long now) {
    var moved = new NodeInfo[next.nodes().size()];
    for (NodeInfo nodeInfo : nodeInfos) {
      int index = next.indexOf(nodeInfo.name());
      if (index >= 0) {
        moved[index] = nodeInfo;
      } else {
        nodeInfo.state.pods().forEach(pod -> related.count(pod, nodeInfo, -1));
      }
    }
    for (int at = 0; at < moved.length; at++) {
      if (moved[at] == null) {
        moved[at] = unlisted(next.nodes().get(at).node());
        if (fleet != null) {
          moved[at].open(Resources.NONE, now);
        }
      }
    }
    nodeInfos = moved;
  }

  /**
   * Adds newly bound pods to packing's demand, since another scheduler or replica may have placed
   * them.
   */
  private void learnNewcomers(Fleet next, NodeState state) {
    for (TrackedPod pod : state.pods()) {
      if (fleet != null && fleet.pod(pod.uid()).filter(it -> it.pod().isBound()).isEmpty()) {
        packing.learn(next, pod);
      }
    }
  }

  private void update(NodeInfo nodeInfo, NodeState state, long now) {
    Node before = nodeInfo.state.node();
    if (before != state.node() && !before.suitsTheSamePodsAs(state.node())) {
      nodeInfo.open(Resources.NONE, now);
    } else if (!nodeInfo.state.free().holds(state.free())) {
      nodeInfo.open(nodeInfo.state.free(), now);
    }
    nodeInfo.state.pods().forEach(pod -> related.count(pod, nodeInfo, -1));
    state.pods().forEach(pod -> related.count(pod, nodeInfo, 1));
    if (nodeInfo.state.node() != state.node()) {
      nodeInfo.domains = Domain.of(state.node(), groupLevels);
    }
    nodeInfo.update(state, forecasts.occupancy(state));
  }
}
