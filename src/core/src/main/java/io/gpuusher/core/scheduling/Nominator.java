package io.gpuusher.core.scheduling;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.SchedulerQueue;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.scheduling.cache.AssumedPods;
import io.gpuusher.core.scheduling.cache.NodeClass;
import io.gpuusher.core.scheduling.cache.NodeInfo;
import io.gpuusher.core.scheduling.cache.SelectedNodes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Chooses nodes for the pods that are next in the scheduler's queue, to save the scheduler its
 * search of a large cluster. kube-scheduler runs its filters and Usher's on a pod's nominated node
 * first, and searches only if they refuse that node.
 *
 * <p>The scheduler also keeps a nominated pod's room from all pods of the same or a lower priority,
 * and never tells the extender about the nodes that it rules out that way. A wrong nomination
 * cannot be put right in time, so Usher nominates only pods for which a wrong one is harmless.
 */
final class Nominator {
  /** The number of pods by which the nominations should stay ahead of the scheduler. */
  private static final int PODS_AHEAD = 24;

  /** The queue is scanned again only when at least this many new nominations are wanted. */
  private static final int BATCH = 8;

  /**
   * How long filter waits for a nomination to appear. Beyond this, the scheduler's own search is
   * faster.
   */
  private static final long LONGEST_WAIT_MILLIS = 200;

  private static final Comparator<Pod> BY_PRIORITY =
      Comparator.comparingLong(pod -> -(long) pod.spec().priority());

  /**
   * Recognises the pods that the scheduler has skipped: those that sort before its current pod.
   * Creation times have only whole seconds, but unlike resource versions they never change.
   */
  private static final Comparator<Pod> BY_PRIORITY_AND_AGE =
      BY_PRIORITY.thenComparing(pod -> requireNonNullElse(pod.status().created(), Instant.EPOCH));

  private final SchedulerCache cache;
  private final StartingNodes starting;
  private final SelectedNodes selectedNodes = new SelectedNodes();

  /** The node that was chosen for a queued pod, and when. */
  private record Choice(String node, long millis) {}

  /** The choices by pod UID, in order. An entry stays until the scheduler has tried the pod. */
  private final Map<String, Choice> entries = new LinkedHashMap<>();

  /**
   * Whether the last scan of the queue ended at a pod that cannot be nominated, or at one that has
   * overtaken the scheduler's current pod.
   */
  private boolean stopped;

  Nominator(SchedulerCache cache, StartingNodes starting) {
    this.starting = starting;
    this.cache = cache;
  }

  /**
   * Nominates nodes for the pods that are queued behind {@code current}, up to the first pod that
   * cannot be nominated. The scheduler keeps room for a nominated pod, so a later pod with a
   * nomination could take the room of an earlier pod without.
   */
  List<Nomination> after(Pod current, Fleet fleet, long now) {
    int wanted = wanted(current, fleet);
    if (wanted < BATCH) {
      return List.of();
    }
    stopped = isOvertaken(current, fleet);
    if (stopped) {
      return List.of();
    }
    Set<NodeInfo> beingCleared = beingCleared(fleet);
    List<Nomination> nominations = new ArrayList<>();
    for (TrackedPod pod : next(current, fleet, wanted)) {
      PodInfo request = PodInfo.of(fleet, pod);
      NodeInfo best = isOursToChoose(pod, fleet) ? best(request, fleet, beingCleared, now) : null;
      if (best == null) {
        stopped = true;
        break;
      }
      // The first pod is only expected on its node, because the scheduler takes it up before a
      // nomination could arrive. After its search, chooseAmong holds it to that node.
      cache.assumed.expectUnscored(request, best, now);
      if (!entries.isEmpty()) {
        nominations.add(new Nomination(pod.pod(), best.name()));
      }
      entries.put(pod.uid(), new Choice(best.name(), now));
    }
    return nominations;
  }

  /**
   * Chooses the node of a pod for which the scheduler has searched, where nominations depend on
   * that node.
   *
   * <p>A pod whose node was chosen while it was queued keeps that node, because the pods behind it
   * were packed around it. A pod with preferences and with others behind it gets the node that a
   * nomination would give. The scheduler breaks ties at random and ignores nominated pods when it
   * scores, so it could otherwise put the pod beside a replica that is nominated next.
   *
   * @param passed the nodes that have passed the scheduler's filters and Usher's
   * @return a position in {@code passed}, or empty if the scheduler is to choose
   */
  OptionalInt chooseAmong(List<NodeInfo> passed, PodInfo request, CycleState cycle, Fleet fleet) {
    Choice earlier = entries.get(request.uid());
    for (int at = 0; earlier != null && at < passed.size(); at++) {
      if (passed.get(at).name().equals(earlier.node())) {
        return OptionalInt.of(at);
      }
    }
    // After a failed attempt, the scheduler must be free to try another node. The binding may have
    // failed, or a later extender may have refused the one node.
    return request.hasPreferences()
            && fleet.waiting().size() > 1
            && !request.pod().status().hasSchedulerError()
            && !request.pod().status().unschedulable()
            && isOursToChoose(request.tracked(), fleet)
            && !selectedNodes.of(request.pod(), fleet).isEmpty()
        ? bestPreferred(passed, request, cycle, fleet)
        : OptionalInt.empty();
  }

  /**
   * Returns whether a nomination for one of the next few pods has been sent but not yet seen.
   * Filter then waits, because a scheduler that reached such a pod first would search the whole
   * cluster, which takes longer. Several pods are checked since the scheduler's watch may lag
   * behind Usher's.
   */
  boolean isBehind(Pod current, Fleet fleet, long now) {
    return entries.entrySet().stream()
        .filter(it -> !it.getKey().equals(current.uid()))
        .limit(BATCH)
        .anyMatch(
            it ->
                now < it.getValue().millis() + LONGEST_WAIT_MILLIS
                    && isOnItsWay(it.getKey(), fleet));
  }

  /**
   * Stops tracking a pod that has passed filter. From here on, the scheduler looks after its
   * nomination.
   */
  void handOver(String uid) {
    entries.remove(uid);
  }

  /**
   * Stops expecting the nominated pods that are no longer waiting, that found no node, or whose
   * turn has not come in time.
   */
  void forgetSettled(Fleet fleet, long now) {
    Map.copyOf(entries)
        .forEach(
            (uid, choice) -> {
              Pod pod = fleet.pod(uid).map(TrackedPod::pod).filter(Pod::isWaiting).orElse(null);
              if (pod == null
                  || pod.status().unschedulable()
                  || now >= choice.millis() + Leftovers.LIMIT_MILLIS) {
                cache.assumed.forget(uid);
                entries.remove(uid);
              }
            });
  }

  /**
   * Returns whether nominating this pod could cause an eviction. A pod that the nomination
   * displaces has at most the same priority, so it finds victims only if some bound pod's priority
   * is lower.
   */
  static boolean mayCauseEviction(Pod pod, Fleet fleet) {
    return pod.spec().priority() > fleet.lowestPriority();
  }

  /**
   * Returns how many more pods to nominate. If the scheduler's current pod has no nomination, its
   * queue may be in another order than Usher guessed, as after a restart. Usher then keeps
   * nominating further pods, as fast as the API server takes the writes.
   */
  private int wanted(Pod current, Fleet fleet) {
    if (!current.status().nominatedNode().isEmpty()) {
      return stopped ? 0 : PODS_AHEAD - entries.size();
    }
    return PODS_AHEAD - (int) entries.keySet().stream().filter(it -> isOnItsWay(it, fleet)).count();
  }

  /**
   * Returns whether a pod of a higher priority has arrived since the scheduler took up {@code
   * current}. The scheduler tries that pod next, and does not keep room from it for pods of a lower
   * priority. It could therefore take the node that was nominated for an older pod, which would
   * then wait while younger pods keep their nodes.
   */
  private boolean isOvertaken(Pod current, Fleet fleet) {
    return fleet.waiting().stream()
        .map(TrackedPod::pod)
        .anyMatch(
            pod ->
                pod.spec().priority() > current.spec().priority()
                    && !pod.status().hasSchedulerError()
                    && isQueuedWith(current, pod));
  }

  /** Returns whether the pod is in the same active queue as {@code current}, with no node yet. */
  private boolean isQueuedWith(Pod current, Pod pod) {
    return !pod.status().unschedulable()
        && pod.status().nominatedNode().isEmpty()
        && !pod.spec().gated()
        && pod.spec().scheduler().equals(current.spec().scheduler())
        && !cache.assumed.has(pod.uid());
  }

  private static boolean isOnItsWay(String uid, Fleet fleet) {
    return fleet.pod(uid).filter(it -> it.pod().status().nominatedNode().isEmpty()).isPresent();
  }

  private List<TrackedPod> next(Pod current, Fleet fleet, int count) {
    Comparator<TrackedPod> order =
        queueOrder(fleet.queues().getOrDefault(current.spec().scheduler(), SchedulerQueue.EMPTY));
    var lastFirst = new PriorityQueue<TrackedPod>(order.reversed());
    for (TrackedPod tracked : fleet.waiting()) {
      Pod pod = tracked.pod();
      if (isQueuedWith(current, pod) && BY_PRIORITY_AND_AGE.compare(pod, current) >= 0) {
        lastFirst.add(tracked);
        if (lastFirst.size() > count) {
          lastFirst.remove();
        }
      }
    }
    return lastFirst.stream().sorted(order).toList();
  }

  /**
   * Returns a guess at the scheduler's queue, which orders pods of equal priority as its watch
   * first delivered them. A pod keeps its place when it is updated or loses its gate.
   */
  private static Comparator<TrackedPod> queueOrder(SchedulerQueue queue) {
    Function<Pod, String> joinedAt =
        pod -> {
          SchedulerQueue.Entry entry = queue.unbound().get(pod.uid());
          return entry == null ? pod.resourceVersion() : entry.joinedAt();
        };
    return Comparator.comparing(
        TrackedPod::pod,
        BY_PRIORITY
            .thenComparing(joinedAt, AssumedPods.VERSION_ORDER)
            .thenComparing(BY_PRIORITY_AND_AGE));
  }

  /**
   * Returns the nodes on which some pod has preempted. A nomination there would take the room that
   * the evictions are freeing.
   */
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
   * Returns whether Usher can choose the pod's node alone. Only the scheduler can evaluate a pod's
   * affinity to other pods, or count its host ports.
   */
  private static boolean isOursToChoose(TrackedPod pod, Fleet fleet) {
    NodeConstraints own = pod.pod().spec().constraints();
    return pod.needs().mode() != Mode.AUDIT
        && !own.preferences().hasOthers()
        && !own.dependsOnOtherPods()
        && !own.preventsNomination()
        && !fleet.mayBeRepelled(pod.pod())
        && !mayCauseEviction(pod.pod(), fleet);
  }

  private @Nullable NodeInfo best(
      PodInfo request, Fleet fleet, Set<NodeInfo> beingCleared, long now) {
    CycleState cycle = new CycleState(cache, fleet, request, now);
    var guard = new Guard(cache, fleet, request, cycle, now);
    int mostOfAClass = guard.isIdle() ? nodesNeededOfAClass(request) : Integer.MAX_VALUE;
    var stillWanted = new IdentityHashMap<NodeClass, int[]>();
    BitSet selected = selectedNodes.of(request.pod(), fleet);
    List<NodeInfo> passed = new ArrayList<>();
    for (int at = selected.nextSetBit(0); at >= 0; at = selected.nextSetBit(at + 1)) {
      NodeInfo nodeInfo = cache.nodeInfos()[at];
      NodeClass nodeClass = cache.prices.classOf(nodeInfo);
      int[] wanted = stillWanted.get(nodeClass);
      if (wanted == null) {
        wanted = new int[] {cycle.hasRoom(nodeClass) ? mostOfAClass : 0};
        stillWanted.put(nodeClass, wanted);
      }
      if (wanted[0] > 0
          && cycle.rejection(nodeInfo) == null
          && !starting.holdsBack(request, nodeInfo, now)
          && !beingCleared.contains(nodeInfo)) {
        passed.add(nodeInfo);
        wanted[0]--;
      }
    }
    if (!guard.isIdle()) {
      passed.removeIf(guard.nodesToAvoid(passed).orElse(nodeInfo -> true));
    }
    if (passed.size() < leastNodesWithRoom(request.pod())) {
      return null;
    }
    if (!request.hasPreferences()) {
      return passed.get(cycle.rank(passed).winner());
    }
    // A node that is full only by a guess may have room after all, and be the one that the pod
    // prefers.
    if (cache.assumed.guessedNodes().anyMatch(it -> !cycle.hasRoom(cache.prices.classOf(it)))) {
      return null;
    }
    OptionalInt best = bestPreferred(passed, request, cycle, fleet);
    return best.isPresent() ? passed.get(best.getAsInt()) : null;
  }

  private OptionalInt bestPreferred(
      List<NodeInfo> passed, PodInfo request, CycleState cycle, Fleet fleet) {
    return cycle
        .rank(passed)
        .bestOf(PreferredNodes.among(passed, request.pod(), fleet, cache.assumed));
  }

  /**
   * Returns how many nodes of one class must be ranked. Such nodes rank alike and the name breaks
   * the tie, so the first wins, or the second if the first has all the pod's other replicas.
   * Preferences and nearness to a group differ from node to node.
   */
  private static int nodesNeededOfAClass(PodInfo request) {
    if (request.hasPreferences() || request.group() != null) {
      return Integer.MAX_VALUE;
    }
    return Math.max(2, leastNodesWithRoom(request.pod()));
  }

  /**
   * Returns how many nodes must have room for the pod to be nominated. The scheduler refuses a node
   * that can attach no more volumes, which Usher does not count. The pods that were nominated after
   * this one must then be too few to take all its other nodes.
   */
  private static int leastNodesWithRoom(Pod pod) {
    return pod.spec().constraints().volumeClaims().isEmpty() ? 1 : 2 * PODS_AHEAD + 1;
  }
}
