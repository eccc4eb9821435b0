package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Remembers the victims that the preempt call returned for each pod with a promise, until that pod
 * is bound or gone. Filter uses them to keep the freed GPUs for that pod.
 */
public final class PreemptionOffers {
  private static final int MAX_PODS = 1024;

  private final Map<String, Map<String, List<String>>> offers = new LinkedHashMap<>();
  private final Set<String> watched = new HashSet<>();

  /**
   * Records the victims on each node. The scheduler picks one of the nodes, which shows only later,
   * as the pod's nominated node.
   */
  public void offer(String uid, Map<String, List<String>> victimsByNode) {
    offers.put(uid, victimsByNode);
    if (offers.size() > MAX_PODS) {
      offers.remove(offers.keySet().iterator().next());
    }
  }

  public void update(Fleet fleet) {
    offers.keySet().removeIf(uid -> isSettled(fleet, uid));
    watched.retainAll(offers.keySet());
  }

  public Map<String, List<String>> victimsOf(Pod pod) {
    Map<String, List<String>> offer = offers.getOrDefault(pod.uid(), Map.of());
    String node = pod.status().nominatedNode();
    if (node.isEmpty()) {
      return offer;
    }
    List<String> victims = offer.get(node);
    return victims == null ? Map.of() : Map.of(node, victims);
  }

  /**
   * Returns the nodes that this pod must avoid because they are being cleared for the promise of a
   * pod of at least its priority. The scheduler keeps a number of GPUs free for a nominated pod,
   * but not particular GPUs.
   */
  public Set<NodeInfo> reservedAgainst(Pod pod, Fleet fleet, NodeInfo[] nodeInfos) {
    Set<NodeInfo> reserved = new HashSet<>();
    offers.forEach(
        (uid, offer) ->
            fleet
                .pod(uid)
                .map(TrackedPod::pod)
                .filter(other -> !uid.equals(pod.uid()))
                .filter(other -> other.spec().priority() >= pod.spec().priority())
                .map(other -> other.status().nominatedNode())
                .filter(node -> offer.containsKey(node) && fleet.indexOf(node) >= 0)
                .filter(node -> !node.equals(pod.status().nominatedNode()))
                .ifPresent(node -> reserved.add(nodeInfos[fleet.indexOf(node)])));
    return reserved;
  }

  private boolean isSettled(Fleet fleet, String uid) {
    Optional<TrackedPod> pod = fleet.pod(uid);
    if (pod.isEmpty()) {
      return watched.contains(uid);
    }
    watched.add(uid);
    return !pod.get().pod().isWaiting();
  }
}
