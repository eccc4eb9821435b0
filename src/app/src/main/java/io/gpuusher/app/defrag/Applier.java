package io.gpuusher.app.defrag;

import io.gpuusher.core.defrag.ClusterDetails;
import io.gpuusher.core.defrag.Defragmentation;
import io.gpuusher.core.defrag.Defragmenter;
import io.gpuusher.core.defrag.Hold;
import io.gpuusher.core.defrag.Plan;
import io.gpuusher.core.defrag.PlanReview;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.text.Phrases;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Does the work of {@code usher defrag --apply} around the single plans: it finds plans whose moves
 * all pass their dry runs, and sees to it that no hold outlives its plan.
 */
record Applier(Rehearsal rehearsal, Supplier<PlanRun.Snapshot> cluster, Consumer<String> progress) {
  /** How often the plans are made again without the pods that failed a dry run. */
  private static final int ROUNDS = 10;

  /** Removes the holds that a lost command left, and refuses to work beside a command that runs. */
  void requireNoOtherRun() {
    Instant now = Instant.now();
    NodeHolds.releaseAll(rehearsal.api(), hold -> hold.hasExpired(now))
        .forEach(node -> progress.accept("Removed an expired hold from " + node + "."));
    Set<String> held = NodeHolds.find(rehearsal.api()).keySet();
    if (!held.isEmpty()) {
      throw new Stopped(
          "another usher defrag --apply holds %s; if it no longer runs, run usher defrag --release"
              .formatted(Phrases.some(held, 4)));
    }
  }

  /** Returns the planner's answer once every one of its moves has passed its dry runs. */
  Defragmentation rehearsed(Fleet fleet, ClusterDetails details, Collection<TrackedPod> waiting) {
    NeedsResolver resolver = rehearsal.readers().resolver();
    var review = new PlanReview(fleet, resolver, details);
    Map<String, String> pinned = new LinkedHashMap<>();
    Set<List<String>> tried = new HashSet<>();
    for (int round = 0; round < ROUNDS; round++) {
      Defragmentation answer =
          new Defragmenter(fleet, resolver, details.pinning(pinned)).plan(waiting);
      int before = pinned.size();
      for (Plan.Move move : answer.plans().stream().flatMap(it -> it.moves().stream()).toList()) {
        try {
          if (tried.add(List.of(move.pod().uid(), move.to()))) {
            rehearsal.ofEviction(move.pod());
            rehearsal.ofSuccessor(move, fleet, review);
          }
        } catch (Stopped e) {
          pinned.put(move.pod().key(), String.valueOf(e.getMessage()));
          progress.accept(move.pod().key() + " stays: " + e.getMessage() + ".");
        }
      }
      if (pinned.size() == before) {
        return answer;
      }
    }
    throw new Stopped("each of " + ROUNDS + " plans had a move that failed its dry run");
  }

  /** Carries out the plans in order, each within {@code timeout}. Throws {@link Stopped}. */
  void apply(List<Plan> plans, Duration timeout, List<String> clusterOptions) throws IOException {
    Watchdog watchdog = Watchdog.start(clusterOptions);
    List<LivePod> successors = new ArrayList<>();
    for (int at = 0; at < plans.size(); at++) {
      Plan plan = plans.get(at);
      Hold hold = Hold.forPod(plan.pod(), Instant.now().plus(timeout));
      watchdog.watch(hold);
      watchdog.watch(hold.forReturn());
      progress.accept("Making room for " + plan.pod().key() + " on " + plan.node() + ".");
      run(plan, plans.subList(at + 1, plans.size()), hold, PlanRun.Pace.LIVE, successors);
    }
    // After a failure the watchdog stays, and checks for holds once this process has ended.
    watchdog.dismiss();
  }

  /**
   * Carries out one plan, adds its successors to the list, and removes its holds however it ends.
   */
  void run(Plan plan, List<Plan> later, Hold hold, PlanRun.Pace pace, List<LivePod> successors) {
    var holds = new NodeHolds(rehearsal.api(), hold);
    var onSignal = new Thread(() -> release(holds), "release-holds");
    Runtime.getRuntime().addShutdownHook(onSignal);
    try {
      new PlanRun(rehearsal, cluster, holds, pace, successors, progress).run(plan, later);
    } finally {
      release(holds);
      forget(onSignal);
    }
  }

  /** Reports a failure without throwing, which would hide why the plan had stopped. */
  private void release(NodeHolds holds) {
    try {
      holds.close();
    } catch (Stopped e) {
      progress.accept("Warning: " + e.getMessage() + ".");
    }
  }

  private static void forget(Thread hook) {
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException e) {
      // The JVM is shutting down, and the hook has already done its work.
    }
  }
}
