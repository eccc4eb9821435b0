package io.gpuusher.core.filter;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.ReasonCode.Distance;
import io.gpuusher.core.verdict.Verdict;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The content of a Kubernetes Event that tells a pod's author why the pod waits, or that it missed
 * the webhook.
 *
 * @param identity stays equal while the cause does, even if node counts change, so that the Event
 *     is not repeated
 */
public record Notice(String reason, String message, String identity) {
  /** The API server refuses a longer note. */
  private static final int MAX_MESSAGE = 1000;

  private static final String SCATTERED = "enough GPUs are free, but not on one node";
  private static final String UNMUTATED =
      "the pod was created without GPU Usher's webhook, so it got no runtime class, tolerations or node affinity; create it again to get them";

  /**
   * Returns the notice for a pod, if there is anything to say. {@code diagnosis} and {@code
   * blockers} are costly, and are called only for a pod that a scheduler has marked unschedulable.
   */
  public static Optional<Notice> about(
      TrackedPod tracked, Fleet fleet, Supplier<Diagnosis> diagnosis, Supplier<Blockers> blockers) {
    Pod pod = tracked.pod();
    if (pod.isMirror() || pod.status().finished() || pod.status().deletion() != null) {
      return Optional.empty();
    }
    Diagnosis why =
        pod.isWaiting() && pod.status().unschedulable()
            ? diagnosis.get()
            : Diagnosis.of(Stream.empty());
    Optional<WrongFlavor> flavor =
        why.refusals().isEmpty() ? Optional.empty() : WrongFlavor.of(tracked, fleet);
    if (flavor.isPresent()) {
      return Optional.of(
          of(
              "GpuNeedsUnmet",
              List.of(flavor.get().message()),
              why,
              Optional.of(flavor.get().fix())));
    }
    if (tracked.mutated()) {
      Blockers inTheWay =
          pod.status().unschedulable() && pod.demand().total() > 1 ? blockers.get() : Blockers.NONE;
      if (inTheWay.areScatteredFor(pod)) {
        return Optional.of(scattered(inTheWay, why));
      }
      // The scheduler's own Event already reports nodes that are merely full.
      boolean news =
          !why.reasons(
                  it -> it.effect() != Effect.UNENFORCED && it.code().distance() != Distance.BUSY)
              .isEmpty();
      return news ? Optional.of(of("GpuNeedsUnmet", List.of(), why, fixOf(why))) : Optional.empty();
    }
    Stream<String> misplaced =
        fleet.node(pod.spec().nodeName()).stream()
            .flatMap(
                node ->
                    new NodeFilter()
                        .check(PodInfo.of(fleet, tracked), node, fleet).objections().stream())
            .map(reason -> "the pod " + reason.message());
    return Optional.of(
        of(
            "GpuPodNotMutated",
            Stream.concat(Stream.of(UNMUTATED), misplaced).toList(),
            why,
            fixOf(why)));
  }

  /**
   * Everybody in the namespace can read an Event, so this counts the pods in the way and names
   * none. The counts are no part of the identity, because they change with every pod that comes or
   * goes.
   */
  private static Notice scattered(Blockers inTheWay, Diagnosis why) {
    Optional<String> fix = fixOf(why).map(otherwise -> Blockers.FIX + "; or " + otherwise);
    Notice counted = of("GpuNeedsUnmet", List.of(SCATTERED + ": " + inTheWay.counts()), why, fix);
    return new Notice(
        counted.reason(), counted.message(), counted.identity().replace(inTheWay.counts(), ""));
  }

  /** If some node that fits is merely busy, the fix for that node comes before the others'. */
  private static Optional<String> fixOf(Diagnosis why) {
    Optional<String> others = why.fix();
    return why.reasons(it -> it.effect() == Effect.WAITS).stream()
        .filter(it -> why.pools().isEmpty() && why.nodes(Verdict::fitsWhenEmpty) > 0)
        .findFirst()
        .map(
            busy ->
                Phrases.sentences(
                    busy.reason().fix(),
                    others.map("To open the other nodes, "::concat).orElse("")))
        .or(() -> others);
  }

  private static Notice of(
      String reason, List<String> lead, Diagnosis why, Optional<String> remedy) {
    List<Diagnosis.Count> refusals = why.refusals();
    Stream<Diagnosis.Count> shown =
        Stream.concat(refusals.stream(), why.reasons(it -> it.effect() == Effect.WAITS).stream());
    String fix = remedy.map(it -> ". Fix: " + Text.plain(it, MAX_MESSAGE / 2)).orElse("");
    String message =
        Stream.concat(
                lead.stream(), Diagnosis.Problem.of(shown.toList()).stream().map(Object::toString))
            .map(it -> it.substring(0, 1).toUpperCase(Locale.ROOT) + it.substring(1))
            .collect(joining(". "));
    String identity =
        Stream.concat(lead.stream(), refusals.stream().map(it -> it.reason().message()).sorted())
            .collect(joining("\n"));
    return new Notice(reason, Text.plain(message, MAX_MESSAGE - fix.length()) + fix, identity);
  }
}
