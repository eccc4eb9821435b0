package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.PodGroup;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Counts, by node, the bound and expected pods of each pod group and of each ReplicaSet,
 * StatefulSet or ReplicationController. Ranking draws a group's pods together, and keeps a
 * workload's replicas from all sharing one node.
 */
public final class RelatedPods {

  private static final Set<String> REPLICA_OWNERS =
      Set.of("ReplicaSet", "StatefulSet", "ReplicationController");

  private final Map<String, Map<NodeInfo, Integer>> groups = new HashMap<>();

  /**
   * Returns the key of the pod's set of replicas. It is null for a pod that is no replica or is
   * terminating, and for a member of a group, whose pods belong together.
   */
  static @Nullable String replicaSetOf(TrackedPod tracked) {
    Pod pod = tracked.pod();
    Pod.Owner owner = pod.owner();
    return owner != null
            && REPLICA_OWNERS.contains(owner.kind())
            && pod.status().deletion() == null
            && PodGroup.keyOf(tracked) == null
        ? owner.kind() + ":" + pod.namespace() + "/" + owner.name()
        : null;
  }

  /**
   * Counts a pod that is expected on a node. A replica whose own preferences may send it elsewhere
   * counts only once it is bound.
   */
  void countExpected(PodInfo request, boolean predictable, NodeInfo nodeInfo, int change) {
    if (request.group() != null || predictable) {
      count(request.tracked(), nodeInfo, change);
    }
  }

  public Set<NodeInfo> nodesOfReplicas(TrackedPod pod) {
    String set = replicaSetOf(pod);
    return set == null ? Set.of() : of(set).keySet();
  }

  public void count(TrackedPod pod, NodeInfo nodeInfo, int change) {
    String replicas = replicaSetOf(pod);
    String group = replicas != null ? replicas : PodGroup.keyOf(pod);
    if (group == null) {
      return;
    }
    Map<NodeInfo, Integer> nodeInfos = groups.computeIfAbsent(group, key -> new LinkedHashMap<>());
    if (nodeInfos.merge(nodeInfo, change, Integer::sum) == 0) {
      nodeInfos.remove(nodeInfo);
    }
    if (nodeInfos.isEmpty()) {
      groups.remove(group);
    }
  }

  /** Returns how many of the group's pods each node has. */
  public Map<NodeInfo, Integer> of(String group) {
    return groups.getOrDefault(group, Map.of());
  }
}
