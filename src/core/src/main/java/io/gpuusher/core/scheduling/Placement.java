package io.gpuusher.core.scheduling;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.SchedulerQueue;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.cache.Arrivals;
import io.gpuusher.core.scheduling.cache.NodeInfo;
import io.gpuusher.core.scheduling.cache.WaitBudget;
import io.gpuusher.core.scheduling.score.Ranking;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Makes the extender's decisions: filter, prioritize, preempt, and the nominations and retries
 * between calls. This is the entry point of the package, whose own comment explains the design.
 *
 * <p>An instance learns from the pods that it is asked about, and tracks those in flight. So it
 * serves one scheduler, on one thread. Every pod given to it must be a GPU pod.
 */
public final class Placement {
  private static final Rejection UNSEEN =
      Rejection.reserved("needs a node whose GPUs are known", "only just joined");

  private static final Rejection CONTENDED =
      Rejection.reserved(
          "needs free room", "some that another scheduler may be giving to its own pods");

  private static final Rejection AWAITED =
      Rejection.reserved(
          "needs linked GPUs again after a failed binding", "pods that have been waiting for it");

  private final PlacementSettings settings;
  private final InstantSource clock;
  private final SchedulerCache cache;
  private final Nominator nominator;
  private final WaitBudget budget;
  private final Arrivals arrivals = new Arrivals();
  private final StartingNodes starting = new StartingNodes();
  private final Leftovers leftovers = new Leftovers();

  public Placement(PlacementSettings settings, InstantSource clock) {
    this.settings = settings;
    this.clock = clock;
    this.cache = new SchedulerCache(settings.groupLevels());
    this.nominator = new Nominator(cache, starting);
    this.budget = new WaitBudget(cache.assumed, settings.maxWait());
  }

  /**
   * Filters as {@link #filter} does, unless the answer would be better in a moment. The caller then
   * keeps the scheduler's call open, and asks again with a newer snapshot.
   *
   * @param waited how long ago the scheduler's call arrived
   * @return empty if the caller should wait
   */
  public Optional<FilterResult> filterOrWait(
      TrackedPod pod, Candidates candidates, Duration waited) {
    Fleet fleet = candidates.fleet();
    long now = clock.millis();
    arrivals.update(fleet, now);
    if (nominator.isBehind(pod.pod(), fleet, now)) {
      return Optional.empty();
    }
    SchedulerQueue queue =
        fleet.queues().getOrDefault(pod.pod().spec().scheduler(), SchedulerQueue.EMPTY);
    return filter(pod, candidates, () -> budget.tryWait(pod.uid(), queue, waited, now));
  }

  /**
   * Decides at once which candidates the pod may use. If any pass, the pod is assumed to be on its
   * way to one of them until the watch shows it bound, gone or failed.
   */
  public FilterResult filter(TrackedPod pod, Candidates candidates) {
    return filter(pod, candidates, () -> false).orElseThrow();
  }

  private Optional<FilterResult> filter(
      TrackedPod pod, Candidates candidates, BooleanSupplier tryWait) {
    Fleet fleet = candidates.fleet();
    long now = clock.millis();
    cache.assumed.forget(pod.uid());
    cache.prices.record(fleet, pod);
    cache.update(fleet, now);
    PodInfo request = PodInfo.of(fleet, pod);

    // 1. Wait if the call comes too early. The rest of a burst may be another scheduler's, which
    // the guard must see first, or the node of the pod's previous replica may not be known yet.
    boolean early =
        (arrivals.inBurstOf(pod.pod(), now) && Guard.mayMeetUnseenPods(request, candidates))
            || (candidates.size() > 1 && cache.awaitsReplica(request, now));
    if (early && tryWait.getAsBoolean()) {
      return Optional.empty();
    }

    // 2. Refuse the nodes that do not suit the pod, are reserved, or have just been filled.
    CycleState cycle = new CycleState(cache, fleet, request, now);
    starting.update(fleet, now);
    var guard = new Guard(cache, fleet, request, cycle, now);
    Set<String> awaited = nodesToYield(request);
    List<NodeInfo> nodeInfos = cache.nodesOf(candidates);
    var filtered = new FilterResult(nodeInfos.size());
    boolean hasNeeds = request.enforced() && !pod.needs().all().isEmpty();
    for (int position = 0; position < nodeInfos.size(); position++) {
      Rejection rejection = cycle.rejection(nodeInfos.get(position));
      if (rejection == null && guard.isTaken(nodeInfos.get(position))) {
        rejection = Rejection.TAKEN;
      } else if (rejection == null && hasNeeds && candidates.isUnseen(position)) {
        rejection = UNSEEN;
      } else if (rejection == null && starting.holdsBack(request, nodeInfos.get(position), now)) {
        rejection = StartingNodes.AWAITS_LABELS;
      } else if (rejection == null
          && !awaited.isEmpty()
          && awaited.contains(nodeInfos.get(position).name())) {
        rejection = AWAITED;
      }
      filtered.set(position, rejection);
    }

    // 3. Avoid the nodes that another scheduler may be filling, or wait if there are no others.
    if (!avoidContention(guard, nodeInfos, filtered) && tryWait.getAsBoolean()) {
      return Optional.empty();
    }
    budget.endWait(now);

    // 4. If no node is left, remember the pod, so that its retry is requested when a node opens.
    if (filtered.passedCount() == 0) {
      List<String> names = nodeInfos.stream().map(NodeInfo::name).toList();
      cache.unschedulable.add(pod, names, filtered.hasReservation(), now);
      return Optional.of(filtered);
    }

    // 5. Narrow the result to the best nodes where needed, and record the pod as in flight.
    cache.unschedulable.remove(pod.uid());
    if (filtered.passedCount() > 1 && nominatesIn(fleet)) {
      int[] passed = filtered.passedPositions();
      nominator
          .chooseAmong(
              Arrays.stream(passed).mapToObj(nodeInfos::get).toList(), request, cycle, fleet)
          .ifPresent(chosen -> filtered.keepOnly(IntStream.of(passed[chosen])));
    }
    nominator.handOver(pod.uid());
    var narrowing = new FilterNarrowing(cache, request, candidates, nodeInfos, filtered);
    narrowing.narrow(settings.shortlist(), cycle);
    narrowing.record(now);
    return Optional.of(filtered);
  }

  /**
   * Refuses the nodes that the guard wants to avoid. Returns false, and refuses nothing, if none of
   * the pod's best nodes is safe.
   */
  private static boolean avoidContention(
      Guard guard, List<NodeInfo> nodeInfos, FilterResult filtered) {
    if (guard.isIdle()) {
      return true;
    }
    int[] passed = filtered.passedPositions();
    Optional<Predicate<NodeInfo>> toAvoid =
        guard.nodesToAvoid(Arrays.stream(passed).mapToObj(nodeInfos::get).toList());
    for (int position : passed) {
      if (toAvoid.isPresent() && toAvoid.get().test(nodeInfos.get(position))) {
        filtered.set(position, CONTENDED);
      }
    }
    return toAvoid.isPresent();
  }

  /**
   * Ranks and scores the candidates, and expects the pod on the winner until the watch shows
   * otherwise.
   *
   * @return empty in audit mode, and without candidates
   */
  public Optional<Ranking> prioritize(TrackedPod pod, Candidates candidates) {
    if (candidates.size() == 0 || pod.needs().mode() == Mode.AUDIT) {
      return Optional.empty();
    }
    Fleet fleet = candidates.fleet();
    long now = clock.millis();
    cache.assumed.unexpect(pod.uid());
    if (!cache.assumed.has(pod.uid())) {
      cache.prices.record(fleet, pod);
    }
    cache.update(fleet, now);
    PodInfo request = PodInfo.of(fleet, pod);
    List<NodeInfo> nodeInfos = cache.nodesOf(candidates);
    Ranking ranking = new CycleState(cache, fleet, request, now).rank(nodeInfos);
    cache.assumed.expect(request, nodeInfos.get(ranking.winner()), now);
    return Optional.of(ranking.scored(settings.alwaysPack()));
  }

  /**
   * Returns nominations for the pods that are behind this pod in its scheduler's queue. There are
   * none until filter or prioritize has settled this pod's own node.
   */
  public List<Nomination> nominateAfter(Pod pod, Fleet fleet) {
    if (!nominatesIn(fleet) || !cache.assumed.isExpected(pod.uid())) {
      return List.of();
    }
    long now = clock.millis();
    cache.update(fleet, now);
    return nominator.after(pod, fleet, now);
  }

  private boolean nominatesIn(Fleet fleet) {
    return fleet.nodes().size() >= settings.nominationMinNodes();
  }

  /** Returns the stale nominations to withdraw, whichever replica wrote them. */
  public List<Nomination> withdrawals(Fleet fleet) {
    long now = clock.millis();
    nominator.forgetSettled(fleet, now);
    return leftovers.staleNominations(fleet, now).stream()
        .map(pod -> new Nomination(pod, ""))
        .toList();
  }

  /**
   * Reviews the evictions that the scheduler proposes for a pod.
   *
   * @param proposed the UIDs of the scheduler's victims, by node name
   * @return the nodes on which evicting would let the pod pass filter, each with its victims
   */
  public Map<String, List<String>> preempt(
      Fleet fleet, TrackedPod pod, Map<String, List<String>> proposed) {
    long now = clock.millis();
    cache.assumed.forget(pod.uid());
    cache.update(fleet, now);
    if (cache.unschedulable.keepFromEvicting(pod.uid(), proposed.keySet(), now)) {
      return Map.of();
    }
    PodInfo request = PodInfo.of(fleet, pod);
    return request.enforced()
        ? new Preemption(cache, request, new CycleState(cache, fleet, request, now))
            .review(cache.nodesOf(Candidates.named(fleet, proposed.keySet())), proposed)
        : proposed;
  }

  /**
   * Brings the cache up to date with a snapshot. The extender calls this periodically between the
   * scheduler's calls.
   *
   * @return the pods whose retry should be requested, since the scheduler might not try them again
   *     for minutes
   */
  public List<Pod> catchUp(Fleet fleet) {
    long now = clock.millis();
    cache.update(fleet, now);
    cache.others.update(fleet, now);
    starting.update(fleet, now);
    arrivals.update(fleet, now);
    List<Pod> ready =
        new ArrayList<>(leftovers.refusedElsewhere(fleet, cache.unschedulable::isWatching, now));
    ready.addAll(
        cache.unschedulable.ready(
            fleet,
            now,
            (pod, nodes) -> {
              PodInfo request = PodInfo.of(fleet, pod);
              CycleState cycle = new CycleState(cache, fleet, request, now);
              return nodes.stream()
                  .mapToInt(fleet::indexOf)
                  .filter(index -> index >= 0)
                  .mapToObj(index -> cache.nodeInfos()[index])
                  .anyMatch(
                      node ->
                          cycle.rejection(node) == null && !starting.holdsBack(request, node, now));
            }));
    return ready;
  }

  /**
   * Returns the nodes that a pod must leave to others in this attempt. The scheduler does not
   * update a pod whose binding fails twice with the same message, so nothing would end that pod's
   * reservation, and each retry would renew it. Such a pod therefore lets the waiting pods go
   * first.
   */
  private Set<String> nodesToYield(PodInfo request) {
    return request.promise() != null && request.pod().status().hasSchedulerError()
        ? cache.unschedulable.awaitedNodes()
        : Set.of();
  }

  public int podsInFlight() {
    return cache.assumed.size();
  }
}
