package io.gpuusher.app.defrag;

import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.client.ApiResponse;
import io.gpuusher.core.defrag.Hold;
import io.gpuusher.core.defrag.Plan;
import io.gpuusher.core.defrag.PlanReview;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.pod.Pod;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Carries out one plan, a move at a time, and throws {@link Stopped} as soon as anything is amiss.
 *
 * <ol>
 *   <li>It waits until the pod's disruption budget allows an eviction. It then reads the cluster
 *       again, and checks that the rest of the plan still holds and no earlier successor has
 *       crashed.
 *   <li>It holds the node that the pod leaves, so that the successor cannot come back. For the
 *       moment of the move it also holds the nodes that later moves need, or that the successor
 *       might fail on.
 *   <li>It evicts the pod, and waits until the successor is as ready as the pod was.
 *   <li>After the last move it lets the waiting pod tolerate the hold. Until then that pod cannot
 *       take the room, so a successor that finds no node can still be sent back.
 * </ol>
 */
final class PlanRun {

  private static final int TOO_MANY_REQUESTS = 429;

  /**
   * The times that a run waits.
   *
   * @param poll the pause between two readings of a pod
   * @param settle how long a scheduler is given to see a change of taints, which nothing
   *     acknowledges
   * @param patience how long a controller, a scheduler or a disruption budget may take to do its
   *     part
   */
  record Pace(Duration poll, Duration settle, Duration patience) {
    static final Pace LIVE =
        new Pace(Duration.ofMillis(250), Duration.ofSeconds(1), Duration.ofSeconds(45));
  }

  /** The cluster as it is at one moment. */
  record Snapshot(Fleet fleet, PlanReview review) {}

  private final ApiClient api;
  private final Rehearsal rehearsal;
  private final Supplier<Snapshot> cluster;
  private final NodeHolds holds;
  private final Instant deadline;
  private final Pace pace;

  /** The successors of all moves so far, those of the command's earlier plans included. */
  private final List<LivePod> successors;

  private final Consumer<String> progress;

  PlanRun(
      Rehearsal rehearsal,
      Supplier<Snapshot> cluster,
      NodeHolds holds,
      Pace pace,
      List<LivePod> successors,
      Consumer<String> progress) {
    this.api = rehearsal.api();
    this.rehearsal = rehearsal;
    this.cluster = cluster;
    this.holds = holds;
    this.deadline = holds.hold().until();
    this.pace = pace;
    this.successors = successors;
    this.progress = progress;
  }

  /**
   * Carries out the plan. {@code later} are the plans whose room its successors should not take.
   */
  void run(Plan plan, List<Plan> later) {
    List<Plan.Move> moves = plan.moves();
    for (int at = 0; at < moves.size(); at++) {
      LivePod waiting = waitingPod(plan);
      if (waiting.stage() != LivePod.Stage.WAITING) {
        progress.accept(waiting.key() + " has found room on " + waiting.node() + " by itself.");
        return;
      }
      if (at == 0) {
        requireCanBeLetIn(waiting);
      }
      move(new Plan(plan.pod(), plan.node(), moves.subList(at, moves.size())), later);
    }
  }

  /** Makes the first of the plan's remaining moves. */
  private void move(Plan rest, List<Plan> later) {
    Plan.Move move = rest.moves().get(0);
    awaitBudget(move.pod());
    Snapshot now = cluster.get();
    Optional<String> mismatch = now.review().mismatch(rest);
    if (mismatch.isPresent()) {
      throw new Stopped("the cluster no longer matches the plan: " + mismatch.get());
    }
    Rehearsal.Passed passed = rehearse(move, now);
    Set<String> siblings =
        passed.controller().pods(api).stream().map(LivePod::uid).collect(Collectors.toSet());
    if (holds.holdOnly(nodesToHold(rest, later, passed, now.review()))) {
      pause(pace.settle());
    }
    successors.stream()
        .flatMap(it -> LivePod.read(api, it.path(), it.uid()).stream())
        .forEach(PlanRun::requireNoTrouble);
    evict(move.pod());
    progress.accept("Evicted " + move.pod().key() + " from " + move.from() + ".");
    LivePod successor = awaitSuccessor(move, passed.controller(), siblings);
    successors.add(successor);
    progress.accept("Its successor " + successor.key() + " is on " + successor.node() + ".");
    holds.holdOnly(List.of(rest.node(), move.from()));
    await(move.pod().key() + " to terminate", () -> LivePod.read(api, move.pod()).isEmpty());
    if (rest.moves().size() == 1) {
      letIn(rest);
    }
    awaitStage(successor, passed.controller().pod().stage());
  }

  private Rehearsal.Passed rehearse(Plan.Move move, Snapshot now) {
    try {
      return rehearsal.ofSuccessor(move, now.fleet(), now.review());
    } catch (Stopped e) {
      throw new Stopped(move.pod().key() + " must stay, because " + e.getMessage());
    }
  }

  private static Set<String> nodesToHold(
      Plan rest, List<Plan> later, Rehearsal.Passed passed, PlanReview review) {
    Plan.Move move = rest.moves().get(0);
    Set<String> nodes = new LinkedHashSet<>(List.of(rest.node(), move.from()));
    nodes.addAll(review.openTo(passed.successor(), rest.nodesToKeepFree()));
    nodes.addAll(passed.unsafeNodes());
    review.openTo(passed.successor(), later.stream().flatMap(Plan::nodesToKeepFree)).stream()
        .limit(Rehearsal.MAX_FURTHER_HOLDS - passed.unsafeNodes().size())
        .forEach(nodes::add);
    nodes.remove(move.to());
    return nodes;
  }

  /** Checks, before anything is evicted, that the last step can succeed. */
  private void requireCanBeLetIn(LivePod waiting) {
    if (waiting.unschedulable().isEmpty()) {
      throw new Stopped(
          "no scheduler has tried " + waiting.key() + " yet, so room may not be what it lacks");
    }
    ApiResponse answer =
        api.send(
            ApiRequest.mergePatch(
                waiting.path() + "?dryRun=All",
                NodeHolds.toleration(holds.hold(), waiting.json())));
    if (!answer.isOk() && answer.status() != HttpURLConnection.HTTP_CONFLICT) {
      throw new Stopped(waiting.key() + " cannot be given a toleration: " + answer.message());
    }
  }

  /**
   * Waits until a dry run of the eviction passes the pod's budget, which may not have counted the
   * previous successor yet. This comes before the plan is checked, since the cluster may change
   * while it waits.
   */
  private void awaitBudget(Pod pod) {
    Instant limit = Instant.now().plus(pace.patience());
    await(
        "the disruption budget of " + pod.key(),
        () -> {
          ApiResponse answer = api.send(Rehearsal.eviction(pod, "?dryRun=All"));
          boolean refused = answer.status() == TOO_MANY_REQUESTS;
          if (refused && Instant.now().isAfter(limit)) {
            throw refusal(pod, answer);
          }
          return !refused;
        });
  }

  private void evict(Pod pod) {
    if (Instant.now().isAfter(deadline)) {
      throw new Stopped("--timeout passed before the eviction of " + pod.key());
    }
    ApiResponse answer = holds.sendWhileHeld(Rehearsal.eviction(pod, ""));
    if (!answer.isOk()) {
      throw refusal(pod, answer);
    }
  }

  private static Stopped refusal(Pod pod, ApiResponse answer) {
    return new Stopped("the eviction of " + pod.key() + " was refused: " + answer.message());
  }

  /**
   * Returns the successor once it is bound. A StatefulSet creates it only when the evicted pod has
   * terminated, so the patience counts from then.
   */
  private LivePod awaitSuccessor(Plan.Move move, PodController controller, Set<String> siblings) {
    Instant limit = Instant.now().plus(pace.patience());
    while (true) {
      List<LivePod> pods = controller.pods(api);
      Optional<LivePod> successor =
          pods.stream()
              .filter(it -> !siblings.contains(it.uid()) && !it.isTerminating())
              .findFirst();
      if (successor.filter(it -> it.node().equals(move.from())).isPresent()) {
        throw new Stopped("the successor of " + move.pod().key() + " came back to " + move.from());
      }
      if (successor.filter(it -> it.stage() != LivePod.Stage.WAITING).isPresent()) {
        return successor.get();
      }
      if (pods.stream().anyMatch(it -> it.uid().equals(move.pod().uid()))) {
        limit = Instant.now().plus(pace.patience());
      }
      if (Instant.now().isAfter(limit) || Instant.now().isAfter(deadline)) {
        throw successor
            .map(pod -> sendBack(pod, move))
            .orElseGet(
                () ->
                    new Stopped(
                        "no pod has come in place of "
                            + move.pod().key()
                            + "; see the Events of its "
                            + controller.kind()));
      }
      pause(pace.poll());
    }
  }

  /**
   * Gives a successor that found no node its predecessor's room, before anybody else can take that.
   * The other held nodes stay closed to it, because it might fail on them.
   */
  private Stopped sendBack(LivePod successor, Plan.Move move) {
    String why =
        successor.key()
            + " found no node"
            + successor.unschedulable().map(it -> " (" + it + ")").orElse("");
    Optional<String> node = tolerateAndAwait(successor, holds.singleOut(move.from()));
    return new Stopped(
        why + node.map(it -> ", and was let back onto " + it).orElse(", and still waits"));
  }

  private void letIn(Plan plan) {
    LivePod waiting = waitingPod(plan);
    String node =
        tolerateAndAwait(waiting, holds.hold())
            .orElseThrow(
                () ->
                    new Stopped(
                        "%s has room on %s, but its scheduler has not placed it; see usher explain"
                            .formatted(waiting.key(), plan.node())));
    holds.holdOnly(List.of());
    progress.accept(waiting.key() + " is placed on " + node + ".");
  }

  /** Lets a pod onto the nodes that have this hold, and returns its node if it is bound in time. */
  private Optional<String> tolerateAndAwait(LivePod known, Hold hold) {
    Instant limit = Instant.now().plus(pace.patience());
    boolean tolerates = false;
    for (boolean last = false; ; last = Instant.now().isAfter(limit)) {
      LivePod pod = readAgain(known);
      if (pod.stage() != LivePod.Stage.WAITING) {
        return Optional.of(pod.node());
      }
      if (last) {
        return Optional.empty();
      }
      if (!tolerates) {
        ApiResponse answer =
            holds.sendWhileHeld(
                ApiRequest.mergePatch(pod.path(), NodeHolds.toleration(hold, pod.json())));
        tolerates = answer.status() != HttpURLConnection.HTTP_CONFLICT && answer.orThrow().isOk();
      }
      pause(pace.poll());
    }
  }

  private void awaitStage(LivePod successor, LivePod.Stage wanted) {
    if (wanted == LivePod.Stage.BOUND) {
      return;
    }
    String goal = wanted == LivePod.Stage.READY ? "ready" : "running";
    await(
        successor.key() + " to be " + goal,
        () -> {
          LivePod pod = readAgain(successor);
          requireNoTrouble(pod);
          return pod.stage().compareTo(wanted) >= 0;
        });
    progress.accept(successor.key() + " is " + goal + ".");
  }

  private static void requireNoTrouble(LivePod pod) {
    if (pod.trouble().isPresent()) {
      throw new Stopped(pod.key() + " fails on " + pod.node() + ": " + pod.trouble().get());
    }
  }

  /** Waits as long as the plan may take, and says what for if that takes more than a moment. */
  private void await(String what, BooleanSupplier done) {
    Duration pause = pace.poll();
    for (int polls = 1; !done.getAsBoolean(); polls++) {
      if (Instant.now().isAfter(deadline)) {
        throw new Stopped("--timeout passed while waiting for " + what);
      }
      if (polls == 8) {
        progress.accept("Waiting for " + what + ".");
        pause = pace.poll().multipliedBy(4);
      }
      pause(pause);
    }
  }

  private LivePod waitingPod(Plan plan) {
    return LivePod.read(api, plan.pod())
        .filter(pod -> !pod.isTerminating())
        .orElseThrow(() -> new Stopped(plan.pod().key() + " has been deleted"));
  }

  private LivePod readAgain(LivePod pod) {
    return LivePod.read(api, pod.path(), pod.uid())
        .orElseThrow(() -> new Stopped(pod.key() + " has been deleted"));
  }

  private static void pause(Duration duration) {
    try {
      Thread.sleep(duration.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Stopped("the command was interrupted");
    }
  }
}
