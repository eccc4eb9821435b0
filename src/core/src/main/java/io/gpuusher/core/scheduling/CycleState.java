package io.gpuusher.core.scheduling;

import io.gpuusher.core.filter.LinkRule;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.Occupancy;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.scheduling.cache.NodeClass;
import io.gpuusher.core.scheduling.cache.NodeClassPrices;
import io.gpuusher.core.scheduling.cache.NodeInfo;
import io.gpuusher.core.scheduling.score.GroupAffinity;
import io.gpuusher.core.scheduling.score.Ranking;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.Verdict;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Judges nodes for one pod during one call, like the CycleState of kube-scheduler's plugins. The
 * filter's verdict is computed once for each {@link NodeClass}. This class then adds what depends
 * on the single node: reservations, pods in flight and evictions under way.
 */
final class CycleState {
  private static final Rejection PROMISED =
      Rejection.reserved("needs free GPUs", "promised linked GPUs to a pod that is about to start");
  private static final Rejection MAY_BE_TAKEN =
      Rejection.reserved("needs linked GPUs", "some that pods being scheduled may still take");
  private static final Rejection EVICTING =
      new Rejection(
          List.of(Reason.reserved("needs linked GPUs", "some whose holders are still leaving")),
          true);

  private final SchedulerCache cache;
  private final Fleet fleet;
  private final PodInfo request;
  private final NodeClassPrices prices;
  private final long nowMillis;

  /** The nodes on which pods are being evicted to keep another pod's promise. */
  private final Set<NodeInfo> nominated;

  /** The UIDs of the pods that may have been evicted for this pod, by node name. */
  private final Map<String, List<String>> victims;

  private final NodeFilter filter;
  private final IdentityHashMap<NodeClass, NodeClassVerdict> verdicts = new IdentityHashMap<>();
  private final Map<Verdict, Rejection> rejections = new HashMap<>();

  CycleState(SchedulerCache cache, Fleet fleet, PodInfo request, long nowMillis) {
    this.cache = cache;
    this.fleet = fleet;
    this.request = request;
    this.filter = cache.filter;
    this.prices = cache.prices;
    this.nowMillis = nowMillis;
    this.nominated = cache.offers.reservedAgainst(request.pod(), fleet, cache.nodeInfos());
    this.victims = cache.offers.victimsOf(request.pod());
  }

  /** Ranks nodes for the pod. There must be at least one. */
  Ranking rank(List<NodeInfo> candidates) {
    GroupAffinity affinity =
        request.group() == null
            ? null
            : new GroupAffinity(
                request,
                request.group(),
                candidates,
                cache.related,
                fleet,
                pod -> !cache.assumed.has(pod.uid()));
    Set<NodeInfo> replicas = cache.related.nodesOfReplicas(request.tracked());
    return new Ranking(
        request,
        candidates,
        this::verdictOf,
        prices,
        affinity,
        replicas.size() == 1 ? replicas.iterator().next() : null);
  }

  private Verdict verdictOf(NodeClass nodeClass) {
    return onClass(nodeClass).verdict;
  }

  /**
   * Returns whether the pod fits beside the pods that are bound to such a node or expected there.
   */
  boolean hasRoom(NodeClass nodeClass) {
    return request.copiesIn(nodeClass.key().capacity().free()) > 0
        && nodeClass.key().facts().slices().canServe(request.pod().demand());
  }

  private NodeClassVerdict onClass(NodeClass nodeClass) {
    NodeClassVerdict known = verdicts.get(nodeClass);
    if (known == null) {
      Verdict verdict = verdict(nodeClass.key().facts(), nodeClass.key().occupancy());
      known =
          new NodeClassVerdict(
              verdict, rejectionFor(verdict), nodeClass.key().facts().sharedCards().count() > 0);
      verdicts.put(nodeClass, known);
    }
    return known;
  }

  /**
   * Returns why the pod may not use the node now, or null if it may. A reservation for another
   * pod's promise applies whatever this pod's mode is.
   */
  @Nullable Rejection rejection(NodeInfo nodeInfo) {
    NodeClassVerdict onClass = onClass(prices.classOf(nodeInfo));
    if (onClass.rejection != null) {
      // The node's free GPUs may yet suit this pod. That is known only once the pod that reserved
      // the node has been given its own.
      if (nodeInfo.isReserved(nowMillis) && onClass.verdict.fitsWhenEmpty()) {
        return unlessEvicting(nodeInfo, PROMISED);
      }
      return victims.isEmpty() ? onClass.rejection : afterEvictions(nodeInfo, onClass.rejection);
    }
    Rejection memory =
        onClass.sharesCards
            ? rejectionFor(sharedMemory(nodeInfo.state(), nodeInfo.expectedSharedMiB()))
            : null;
    if (memory != null) {
      return memory;
    }
    if (isReserved(nodeInfo)) {
      return unlessEvicting(nodeInfo, PROMISED);
    }
    return promiseHolds(onClass, nodeInfo) ? null : unlessEvicting(nodeInfo, MAY_BE_TAKEN);
  }

  Verdict verdict(GpuFacts facts, @Nullable Occupancy occupancy) {
    return filter.checkGpus(request, facts, occupancy);
  }

  Verdict sharedMemory(NodeState state, long assumedMiB) {
    return filter.checkSharedMemory(request, state, assumedMiB);
  }

  private @Nullable Rejection rejectionFor(Verdict verdict) {
    return verdict.fitsNow()
        ? null
        : rejections.computeIfAbsent(verdict, it -> new Rejection(it.objections(), false));
  }

  /**
   * Returns whether the pod has evicted others on this node, so that the scheduler is keeping room
   * for it there.
   */
  boolean hasPreemptedOn(NodeInfo nodeInfo) {
    PodStatus status = request.pod().status();
    return status.unschedulable() && status.nominatedNode().equals(nodeInfo.name());
  }

  /**
   * Marks the rejection as temporary if the pod has evicted others on this node. Otherwise the
   * scheduler would clear the pod's nomination, other pods would take the room, and the pod would
   * evict a second time.
   */
  private Rejection unlessEvicting(NodeInfo nodeInfo, Rejection otherwise) {
    if (victims.containsKey(nodeInfo.name())) {
      return EVICTING;
    }
    return hasPreemptedOn(nodeInfo) ? new Rejection(otherwise.refusals(), true) : otherwise;
  }

  private boolean isReserved(NodeInfo nodeInfo) {
    return nodeInfo.isReserved(nowMillis) || (!nominated.isEmpty() && nominated.contains(nodeInfo));
  }

  /**
   * Returns whether the pod gets the links that it needs, whichever GPUs the assumed pods take
   * first.
   */
  private boolean promiseHolds(NodeClassVerdict onClass, NodeInfo nodeInfo) {
    int assumedGpus = nodeInfo.assumedGpus();
    Occupancy occupancy = nodeInfo.occupancy();
    if (request.promise() == null
        || !request.enforced()
        || occupancy == null
        || assumedGpus <= onClass.holdsUpTo) {
      return true;
    }
    if (assumedGpus < onClass.failsFrom && LinkRule.holds(request, occupancy, assumedGpus)) {
      onClass.holdsUpTo = assumedGpus;
      return true;
    }
    onClass.failsFrom = Math.min(onClass.failsFrom, assumedGpus);
    return false;
  }

  /**
   * Judges a node on which pods were evicted for this pod, and which the snapshot still shows as
   * unfit. The scheduler may see the victims end before Usher does, and it offers the node only
   * when enough GPUs are free. So if the pod needs the GPUs of every victim, the offer proves that
   * all of them are gone, and the node can pass.
   */
  private @Nullable Rejection afterEvictions(NodeInfo nodeInfo, Rejection before) {
    List<String> uids = victims.getOrDefault(nodeInfo.name(), List.of());
    GpuFacts facts = nodeInfo.state().node().facts();
    if (uids.isEmpty() || nodeInfo.occupancy() == null) {
      return before;
    }
    NodeState emptied = Occupancy.without(nodeInfo.state(), uids);
    Occupancy after = Occupancy.of(emptied, nodeInfo.occupancy().links());
    if (!verdict(facts, after).fitsNow()) {
      return before;
    }
    boolean takesEveryVictim =
        nodeInfo.state().pods().stream()
            .filter(pod -> uids.contains(pod.uid()))
            .allMatch(
                pod ->
                    emptied.free().gpus(request.resource()) - pod.pod().demand().total()
                        < request.gpus());
    return takesEveryVictim
            && !isReserved(nodeInfo)
            && LinkRule.holds(request, after, nodeInfo.assumedGpus())
        ? null
        : EVICTING;
  }
}
