package io.gpuusher.core.scheduling;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.scheduling.cache.AssumedPods;
import io.gpuusher.core.scheduling.cache.NodeInfo;
import io.gpuusher.core.scheduling.cache.SelectedNodes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Chooses nodes for the pods that are next in the scheduler's queue. kube-scheduler runs its
 * filters and ours on a pod's nominated node first, and searches the fleet only if they refuse it.
 *
 * <p>The scheduler also keeps a nominated pod's room from all pods of the same or a lower priority,
 * and never tells the extender about the nodes that it rules out that way. A wrong nomination
 * cannot be put right in time, so only pods for which it is harmless get one.
 */
final class Nominator {
  /** How far to stay ahead of the scheduler. */
  private static final int PODS_AHEAD = 24;

  /** The fewest nominations for which the queue is looked through again. */
  private static final int BATCH = 8;

  /** An API server that takes longer is not worth waiting for. */
  private static final long LONGEST_WAIT_MILLIS = 200;

  private static final Comparator<Pod> BY_PRIORITY =
      Comparator.comparingLong(pod -> -(long) pod.spec().priority());

  /** Tells the pods that the scheduler has passed over. It is coarse, but no update changes it. */
  private static final Comparator<Pod> BY_PRIORITY_AND_AGE =
      BY_PRIORITY.thenComparing(pod -> requireNonNullElse(pod.status().created(), Instant.EPOCH));

  /** The scheduler queues pods as its watch delivers them. A wrong guess here costs only time. */
  private static final Comparator<TrackedPod> QUEUE_ORDER =
      Comparator.comparing(
          TrackedPod::pod,
          BY_PRIORITY.thenComparing(AssumedPods.BY_VERSION).thenComparing(BY_PRIORITY_AND_AGE));

  private final SchedulerCache cache;
  private final StartingNodes starting;
  private final SelectedNodes selectedNodes = new SelectedNodes();

  /** When each pod was nominated, by UID and in order, until the scheduler has tried the pod. */
  private final Map<String, Long> entries = new LinkedHashMap<>();

  /** The last look at the queue ended at a pod that the scheduler has to search for. */
  private boolean stopped;

  Nominator(SchedulerCache cache, StartingNodes starting) {
    this.starting = starting;
    this.cache = cache;
  }

  /**
   * Nominates the pods behind {@code current}. The scheduler keeps room for a nominated pod, so
   * none may overtake a pod that gets no nomination.
   */
  List<Nomination> after(Pod current, Fleet fleet, long now) {
    int wanted = wanted(current, fleet);
    if (wanted < BATCH) {
      return List.of();
    }
    stopped = false;
    Set<NodeInfo> beingCleared = beingCleared(fleet);
    List<Nomination> nominations = new ArrayList<>();
    for (TrackedPod pod : next(current, fleet, wanted)) {
      PodInfo request = PodInfo.of(fleet, pod);
      NodeInfo best =
          isOursToChoose(pod)
                  && !fleet.mayBeRepelled(pod.pod())
                  && !mayCauseEviction(pod.pod(), fleet)
              ? best(request, fleet, beingCleared, now)
              : null;
      if (best == null) {
        stopped = true;
        break;
      }
      cache.assumed.expect(request, best, now);
      // The scheduler takes the very next pod before a nomination could reach it.
      if (!entries.isEmpty()) {
        nominations.add(new Nomination(pod.pod(), best.name()));
      }
      entries.put(pod.uid(), now);
    }
    return nominations;
  }

  /**
   * Whether a nomination for the next few pods is still on its way. A scheduler that got there
   * first would search the fleet, which takes longer than to wait, and its watch may lag behind
   * ours.
   */
  boolean isBehind(Pod current, Fleet fleet, long now) {
    return entries.entrySet().stream()
        .filter(it -> !it.getKey().equals(current.uid()))
        .limit(BATCH)
        .anyMatch(
            it -> now < it.getValue() + LONGEST_WAIT_MILLIS && isOnItsWay(it.getKey(), fleet));
  }

  /** From here on the scheduler looks after the pod's nomination. */
  void handOver(String uid) {
    entries.remove(uid);
  }

  /** Stops expecting the pods that found no node, or whose turn has not come in time. */
  void forgetSettled(Fleet fleet, long now) {
    Map.copyOf(entries)
        .forEach(
            (uid, sentMillis) -> {
              Pod pod = fleet.pod(uid).map(TrackedPod::pod).filter(Pod::isWaiting).orElse(null);
              if (pod == null
                  || pod.status().unschedulable()
                  || now >= sentMillis + Leftovers.LIMIT_MILLIS) {
                cache.assumed.forget(uid);
                entries.remove(uid);
              }
            });
  }

  /**
   * Whether a pod that this pod's nomination keeps from its room could evict others instead. Such a
   * pod has at most the same priority, so it finds victims only if a bound pod's priority is lower.
   */
  static boolean mayCauseEviction(Pod pod, Fleet fleet) {
    return pod.spec().priority() > fleet.lowestPriority();
  }

  /**
   * A scheduler that comes to a pod without a nomination may have another order than ours, as after
   * a restart. Then we go further ahead, as fast as the API server takes the nominations.
   */
  private int wanted(Pod current, Fleet fleet) {
    if (!current.status().nominatedNode().isEmpty()) {
      return stopped ? 0 : PODS_AHEAD - entries.size();
    }
    return PODS_AHEAD - (int) entries.keySet().stream().filter(it -> isOnItsWay(it, fleet)).count();
  }

  private static boolean isOnItsWay(String uid, Fleet fleet) {
    return fleet.pod(uid).filter(it -> it.pod().status().nominatedNode().isEmpty()).isPresent();
  }

  private List<TrackedPod> next(Pod current, Fleet fleet, int count) {
    var lastFirst = new PriorityQueue<TrackedPod>(QUEUE_ORDER.reversed());
    for (TrackedPod tracked : fleet.waiting()) {
      Pod pod = tracked.pod();
      if (!pod.status().unschedulable()
          && pod.status().nominatedNode().isEmpty()
          && !pod.spec().gated()
          && pod.spec().scheduler().equals(current.spec().scheduler())
          && BY_PRIORITY_AND_AGE.compare(pod, current) >= 0
          && !cache.assumed.has(pod.uid())) {
        lastFirst.add(tracked);
        if (lastFirst.size() > count) {
          lastFirst.remove();
        }
      }
    }
    return lastFirst.stream().sorted(QUEUE_ORDER).toList();
  }

  /** A nomination there would take the room of the pod for which others were evicted. */
  private Set<NodeInfo> beingCleared(Fleet fleet) {
    return fleet.waiting().stream()
        .map(it -> it.pod().status())
        .filter(PodStatus::unschedulable)
        .map(status -> fleet.indexOf(status.nominatedNode()))
        .filter(index -> index >= 0)
        .map(index -> cache.nodeInfos()[index])
        .collect(Collectors.toSet());
  }

  /**
   * Only the scheduler can judge a pod's preferences, its affinity to other pods or its volumes.
   */
  private static boolean isOursToChoose(TrackedPod pod) {
    NodeConstraints own = pod.pod().spec().constraints();
    return pod.needs().mode() != Mode.AUDIT
        && !own.hasPreferences()
        && !own.dependsOnOtherPods()
        && !own.needsSearch();
  }

  private @Nullable NodeInfo best(
      PodInfo request, Fleet fleet, Set<NodeInfo> beingCleared, long now) {
    CycleState cycle = cache.cycle(fleet, request, now);
    BitSet selected = selectedNodes.of(request.pod().spec().constraints(), fleet);
    List<NodeInfo> passed = new ArrayList<>();
    for (int at = selected.nextSetBit(0); at >= 0; at = selected.nextSetBit(at + 1)) {
      NodeInfo nodeInfo = cache.nodeInfos()[at];
      if (cycle.hasRoom(nodeInfo)
          && nodeInfo.state().node().facts().slices().canServe(request.pod().demand())
          && cycle.rejection(nodeInfo) == null
          && !starting.holdsBack(request, nodeInfo, now)) {
        passed.add(nodeInfo);
      }
    }
    if (!beingCleared.isEmpty()) {
      passed.removeAll(beingCleared);
    }
    var guard = new Guard(cache, fleet, request, cycle, now);
    if (!guard.isIdle()) {
      passed.removeIf(guard.nodesToAvoid(passed).orElse(nodeInfo -> true));
    }
    return passed.isEmpty() ? null : passed.get(cache.rank(fleet, request, passed, cycle).winner());
  }
}
