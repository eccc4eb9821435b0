package io.gpuusher.core.scheduling;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.scheduling.cache.Contention;
import io.gpuusher.core.scheduling.cache.NodeInfo;
import io.gpuusher.core.scheduling.score.Ranking;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Steers one pod away from the nodes that another scheduler may be filling.
 *
 * <p>The guard never leaves a pod without a node that has room. kube-scheduler would mark that pod
 * Unschedulable, which starts preemption and makes autoscalers buy nodes. When no node is safe, the
 * caller may wait a moment, and must then go on without the guard.
 *
 * <p>A pod never yields the node on which it has preempted. Its victims come back as another
 * scheduler's pods, and would take the room for ever.
 */
final class Guard {

  /**
   * Nodes have ample room if their free CPU and memory would hold this many copies of the pod. That
   * is several times the number of pods that two schedulers have in flight at one moment.
   */
  private static final int AMPLE_ROOM_PODS = 64;

  private final PodInfo request;
  private final CycleState cycle;
  private final Contention contention;

  Guard(SchedulerCache cache, Fleet fleet, PodInfo request, CycleState cycle, long now) {

    this.request = request;
    this.cycle = cycle;
    this.contention =
        cache.others.contention(
            request.pod().spec().scheduler(),
            request.amounts(),
            fleet,
            cache.nodeInfos(),
            cache.assumed::unpredictable,
            now);
  }

  /**
   * Returns whether an ordinary pod that is created just after this one could well take the CPU or
   * memory that this one needs. Schedulers spread such pods over the emptiest nodes without a
   * taint, so that is unlikely while those nodes have ample room. The candidates alone do not show
   * that room, because the scheduler offers a nominated pod only one node.
   */
  static boolean mayMeetUnseenPods(PodInfo request, Candidates candidates) {
    if (!candidates.hasUntaintedNode()) {
      return false;
    }
    long room = 0;
    for (NodeState state : candidates.fleet().nodes()) {
      Node node = state.node();
      if (node.isUntainted()
          && node.isGpuNode()
          && node.admits(request.pod().spec().constraints())) {
        room += state.free().copiesByCpuAndMemory(request.amounts(), AMPLE_ROOM_PODS);
      }
      if (room >= AMPLE_ROOM_PODS) {
        return false;
      }
    }
    return true;
  }

  /**
   * Returns whether no other scheduler has pods that are waiting or were just bound, so that every
   * node is safe.
   */
  boolean isIdle() {
    return contention.isAbsent();
  }

  /**
   * Returns whether another scheduler has just bound a pod into the room that this pod would need.
   */
  boolean isTaken(NodeInfo nodeInfo) {
    return contention.isTaken(nodeInfo) && !cycle.hasPreemptedOn(nodeInfo);
  }

  /**
   * Chooses which of the nodes to avoid: all on which a collision is possible or, if that leaves no
   * node of the best tier, only those on which it is likely. So avoiding can cost packing, but
   * never gives a node with more doubts, worse links or a greater distance to the pod's group. A
   * pod with preferences of its own avoids only likely collisions.
   *
   * @return empty if a collision is likely on all nodes of the best tier
   */
  Optional<Predicate<NodeInfo>> nodesToAvoid(List<NodeInfo> nodeInfos) {
    Predicate<NodeInfo> possible = it -> !cycle.hasPreemptedOn(it) && contention.isPossible(it);
    if (isIdle() || nodeInfos.stream().noneMatch(possible)) {
      return Optional.of(nodeInfo -> false);
    }
    Ranking ranking = cycle.rank(nodeInfos);
    List<NodeInfo> best =
        IntStream.range(0, nodeInfos.size())
            .filter(ranking::isInBestTier)
            .mapToObj(nodeInfos::get)
            .toList();
    if (!request.hasPreferences() && !best.stream().allMatch(possible)) {
      return Optional.of(possible);
    }
    Predicate<NodeInfo> likely = possible.and(contention::isLikely);
    return best.stream().allMatch(likely) ? Optional.empty() : Optional.of(likely);
  }
}
