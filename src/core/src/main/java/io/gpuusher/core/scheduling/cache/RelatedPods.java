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

/** Where the pods of each group and of each set of replicas are, or are expected. */
public final class RelatedPods {

  private static final Set<String> REPLICA_OWNERS =
      Set.of("ReplicaSet", "StatefulSet", "ReplicationController");

  private final Map<String, Map<NodeInfo, Integer>> groups = new HashMap<>();

  /** Null for a pod that is no replica, or is leaving. The pods of a group belong together. */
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

  /** A replica with preferences of its own counts only once it is bound. */
  void countExpected(PodInfo request, NodeInfo nodeInfo, int change) {
    if (request.group() != null || !request.hasPreferences()) {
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

  /** How many of the group's pods each node has. */
  public Map<NodeInfo, Integer> of(String group) {
    return groups.getOrDefault(group, Map.of());
  }
}
