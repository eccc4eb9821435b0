package io.gpuusher.core.defrag;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.defrag.Defragmentation.Unplaced;
import io.gpuusher.core.filter.Blockers;
import io.gpuusher.core.filter.Blockers.Holder;
import io.gpuusher.core.filter.Blockers.NearNode;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.PodGroup;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Phrases;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Plans, for each pod that waits only because free GPUs are scattered, the fewest moves that make
 * room. {@code usher defrag}, the doctor and the console use it. {@link MoveRules} says which pods
 * may move, and {@link MoveSearch} finds the moves. An instance plans once, on one thread.
 */
public final class Defragmenter {
  /** The work for all pods together, in the units of {@link MoveSearch}. It takes a few seconds. */
  private static final long MOST_WORK = 60_000_000;

  /** The number of pods for which the holders that stay are listed, since each costs a scan. */
  private static final int MOST_EXPLAINED = 20;

  /** The scheduler's own order: the highest priority first, and then the oldest pod. */
  public static final Comparator<TrackedPod> QUEUE_ORDER =
      Comparator.comparing(
          TrackedPod::pod,
          Comparator.<Pod>comparingLong(it -> -(long) it.spec().priority())
              .thenComparing(it -> requireNonNullElse(it.status().created(), Instant.EPOCH))
              .thenComparing(Pod::key));

  private final Fleet fleet;
  private final WorkingFleet layout;
  private final List<Plan> plans = new ArrayList<>();
  private final List<Unplaced> unplaced = new ArrayList<>();

  /** The pods that still wait, by their kind. */
  private final Map<Integer, Set<Candidate>> queue = new HashMap<>();

  /** The last failure of each kind and priority of pod, since the layout last changed. */
  private final Map<List<Integer>, Unplaced> failures = new HashMap<>();

  private long work;
  private int explained;

  public Defragmenter(Fleet fleet, NeedsResolver resolver, ClusterDetails details) {
    this.fleet = fleet;
    this.layout = new WorkingFleet(fleet, resolver, details);
  }

  /**
   * Plans for these of the fleet's waiting pods. No pod is moved twice, and no room is used twice.
   */
  public Defragmentation plan(Collection<TrackedPod> wanted) {
    Set<String> uids = wanted.stream().map(TrackedPod::uid).collect(Collectors.toSet());
    Map<String, List<Candidate>> groups = new LinkedHashMap<>();
    for (TrackedPod tracked : fleet.waiting().stream().sorted(QUEUE_ORDER).toList()) {
      Candidate pod = layout.candidate(tracked);
      if (!tracked.pod().spec().gated()) {
        queue.computeIfAbsent(layout.kindOf(pod), kind -> new LinkedHashSet<>()).add(pod);
      }
      PodGroup group = PodGroup.of(tracked);
      String key = group != null && group.several() ? group.key() : tracked.uid();
      groups.computeIfAbsent(key, it -> new ArrayList<>()).add(pod);
    }
    for (List<Candidate> group : groups.values()) {
      if (group.stream().anyMatch(pod -> uids.contains(pod.pod().uid()))) {
        planTogether(group);
      }
    }
    return new Defragmentation(List.copyOf(plans), List.copyOf(unplaced));
  }

  /**
   * Makes room for all waiting pods of a group or for none. A few workers of a training job would
   * only hold their GPUs while the rest wait.
   */
  private void planTogether(List<Candidate> group) {
    int mark = layout.mark();
    int plansBefore = plans.size();
    int unplacedBefore = unplaced.size();
    group.forEach(pod -> podsLike(pod).remove(pod));
    for (Candidate pod : group) {
      Unplaced failure = place(pod).orElse(null);
      if (failure != null && !failure.needsNoMove()) {
        if (layout.mark() > mark) {
          layout.undoTo(mark);
          failures.clear();
        }
        plans.subList(plansBefore, plans.size()).clear();
        unplaced.subList(unplacedBefore, unplaced.size()).clear();
        giveUp(group, failure);
        return;
      }
      if (failure != null) {
        unplaced.add(failure);
      }
    }
  }

  private void giveUp(List<Candidate> group, Unplaced failure) {
    String together = "it works with " + failure.pod().key() + ", for which no room can be made";
    for (Candidate pod : group) {
      if (!pod.pod().spec().gated()) {
        podsLike(pod).add(pod);
      }
      unplaced.add(
          pod.pod().uid().equals(failure.pod().uid())
              ? failure
              : new Unplaced(pod.pod(), together, false, List.of()));
    }
  }

  private Set<Candidate> podsLike(Candidate pod) {
    return queue.computeIfAbsent(layout.kindOf(pod), kind -> new LinkedHashSet<>());
  }

  /** Adds a plan for the pod, or returns why it has none. */
  private Optional<Unplaced> place(Candidate candidate) {
    Pod pod = candidate.pod();
    if (pod.spec().gated()) {
      return unplaced(pod, "a scheduling gate holds it back", false);
    }
    if (pod.status().lacksVolume()) {
      return unplaced(pod, "it waits for a volume, and not for room", false);
    }
    if (!pod.status().nominatedNode().isEmpty()) {
      return unplaced(pod, "the scheduler has already nominated a node for it", true);
    }
    Optional<String> unpredictable = layout.rules().unpredictable(pod);
    if (unpredictable.isPresent()) {
      return unplaced(pod, unpredictable.get(), false);
    }
    List<Integer> kind = List.of(layout.kindOf(candidate), candidate.priority());
    Unplaced alike = failures.get(kind);
    if (alike != null) {
      return Optional.of(new Unplaced(pod, alike.reason(), false, alike.details()));
    }
    Optional<Unplaced> outcome = search(candidate);
    if (outcome.isEmpty() || outcome.get().needsNoMove()) {
      failures.clear();
    } else {
      failures.put(kind, outcome.get());
    }
    return outcome;
  }

  private Optional<Unplaced> search(Candidate candidate) {
    Pod pod = candidate.pod();
    if (work > MOST_WORK) {
      return unplaced(
          pod,
          "the search reached its limit before this pod; name the pod to plan for it alone",
          false);
    }
    work += layout.size();
    OptionalInt withRoom = layout.takeRoom(candidate);
    if (withRoom.isPresent()) {
      String node = layout.state(withRoom.getAsInt()).name();
      return unplaced(pod, "it needs no move, since " + node + " has room or is about to", true);
    }
    long free =
        IntStream.range(0, layout.size()).mapToLong(at -> Math.max(0, layout.freeGpus(at))).sum();
    if (free < candidate.gpus()) {
      String counts = "it needs %s, and the cluster has %d free in all";
      return unplaced(pod, counts.formatted(Phrases.count(candidate.gpus(), "GPU"), free), false);
    }
    if (IntStream.range(0, layout.size()).noneMatch(node -> layout.suits(candidate, node))) {
      work += MoveSearch.STEP * layout.size();
      return unplaced(pod, "no node would suit it even if empty; usher explain says why", false);
    }
    var search = new MoveSearch(layout, candidate, rivals());
    Optional<Plan> plan = search.run();
    work += search.work();
    if (plan.isPresent()) {
      plans.add(plan.get());
      return Optional.empty();
    }
    String reason =
        search.wasCutShort()
            ? "no moves that make room for it were found within the search's limit"
            : "no moves make room for it";
    return Optional.of(
        new Unplaced(
            pod, reason, false, explained++ < MOST_EXPLAINED ? whoStays(candidate) : List.of()));
  }

  private List<Candidate> rivals() {
    return queue.values().stream().flatMap(alike -> alike.stream().limit(1)).toList();
  }

  /** Says, for each of the nodes that are nearest to taking the pod, what keeps a holder there. */
  private List<String> whoStays(Candidate waiting) {
    List<String> lines = new ArrayList<>();
    for (NearNode near : Blockers.of(waiting.info().tracked(), fleet, new NodeFilter()).nearest()) {
      int node = fleet.indexOf(near.node());
      Set<String> holders = near.holders().stream().map(Holder::name).collect(Collectors.toSet());
      layout.state(node).pods().stream()
          .filter(pod -> holders.contains(pod.pod().key()))
          .flatMap(
              pod ->
                  whyItStays(layout.candidate(pod), node, waiting)
                      .map(why -> pod.pod().key() + " stays on " + near.node() + ": " + why + ".")
                      .stream())
          .findFirst()
          .ifPresent(lines::add);
    }
    return lines;
  }

  private Optional<String> whyItStays(Candidate holder, int node, Candidate waiting) {
    if (holder.priority() > waiting.priority()) {
      return Optional.of("it has a higher priority");
    }
    return layout
        .rules()
        .whyItStays(holder.tracked())
        .or(
            () ->
                IntStream.range(0, layout.size())
                        .anyMatch(it -> it != node && layout.fits(holder, it))
                    ? Optional.empty()
                    : Optional.of("no other node has room for it and is sure to run it"));
  }

  private static Optional<Unplaced> unplaced(Pod pod, String reason, boolean needsNoMove) {
    return Optional.of(new Unplaced(pod, reason, needsNoMove, List.of()));
  }
}
