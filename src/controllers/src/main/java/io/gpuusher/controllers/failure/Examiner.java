package io.gpuusher.controllers.failure;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.gpuusher.core.failure.Failure;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetView;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.learning.AttributedFailure;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Finds out why pods failed, with a bounded number of requests. It belongs to one thread. */
final class Examiner {
  private static final int REQUESTS_A_ROUND = 5;
  private static final int FINDINGS_A_ROUND = 10;
  private static final int PODS_A_ROUND = 1000;

  /** Of one container on one kind of node, in {@link #WINDOW}. More logs would say the same. */
  private static final int ALIKE_LOGS = 5;

  private static final Duration WINDOW = Duration.ofMinutes(1);

  private static final Duration SHORTEST_WAIT = Duration.ofSeconds(2);

  private record Asked(Pod pod, CompletableFuture<Failure> answer) {}

  private final SuspectPods suspects;
  private final PodRequests requests;
  private final boolean readLogs;

  /** By the pod's UID, the end of its last recognised failure. Only a later one is examined. */
  private final Map<String, Instant> recognised = new HashMap<>();

  private final Map<List<String>, Integer> logsRead = new HashMap<>();
  private Instant windowEnd = Instant.MIN;

  Examiner(SuspectPods suspects, PodRequests requests, boolean readLogs) {
    this.suspects = suspects;
    this.requests = requests;
    this.readLogs = readLogs;
  }

  /** Blocks until its requests, which run side by side, are answered or time out. */
  List<AttributedFailure> round(FleetView view, Instant now) {
    if (now.isAfter(windowEnd)) {
      windowEnd = now.plus(WINDOW);
      logsRead.clear();
      Fleet fleet = view.current().orElseThrow();
      recognised.keySet().removeIf(uid -> fleet.pod(uid).isEmpty());
    }
    List<Asked> asked = new ArrayList<>();
    int sent = 0;
    for (int taken = 0;
        taken < PODS_A_ROUND && sent < REQUESTS_A_ROUND && asked.size() < FINDINGS_A_ROUND;
        taken++) {
      Optional<String> uid = suspects.take(now);
      if (uid.isEmpty()) {
        break;
      }
      // Read after the taking, so that a change in between is not lost.
      Fleet fleet = view.current().orElseThrow();
      Pod pod = fleet.pod(uid.get()).map(TrackedPod::pod).orElse(null);
      if (pod == null || isKnown(pod)) {
        continue;
      }
      Failure failure = pod.status().gpuContainers().failure();
      Optional<CompletableFuture<Failure>> request =
          failure == null ? askForEvents(pod, fleet, now) : askForLog(pod, failure, fleet);
      if (request.isPresent()) {
        sent++;
        asked.add(new Asked(pod, request.get()));
      } else if (failure != null && failure.symptom() != null) {
        asked.add(new Asked(pod, CompletableFuture.completedFuture(failure)));
      }
    }
    Fleet fleet = view.current().orElseThrow();
    List<AttributedFailure> found =
        asked.stream()
            .flatMap(it -> AttributedFailure.of(it.pod(), it.answer().join(), fleet, now).stream())
            .toList();
    found.forEach(it -> recognised.put(it.pod().uid(), endOfFailure(it.pod())));
    return found;
  }

  private boolean isKnown(Pod pod) {
    Instant last = recognised.get(pod.uid());
    return last != null && !endOfFailure(pod).isAfter(last);
  }

  /** The epoch for a pod whose container was never created. */
  private static Instant endOfFailure(Pod pod) {
    Failure failure = pod.status().gpuContainers().failure();
    return failure == null ? Instant.EPOCH : requireNonNullElse(failure.ended(), Instant.EPOCH);
  }

  private Optional<CompletableFuture<Failure>> askForLog(Pod pod, Failure failure, Fleet fleet) {
    if (!readLogs || failure.origin() != Failure.Origin.CONTAINER) {
      return Optional.empty();
    }
    List<String> alike =
        List.of(
            pod.namespace(),
            pod.spec().gpuContainers().stream().map(Container::digest).collect(joining()),
            fleet
                .node(pod.spec().nodeName())
                .map(it -> it.node().facts().modelAndBranch())
                .orElse(""));
    return logsRead.merge(alike, 1, Integer::sum) > ALIKE_LOGS
        ? Optional.empty()
        : Optional.of(requests.withLog(pod, failure));
  }

  /**
   * An Event is believed only of a pod that does lack its sandbox, on a node that may lack the
   * handler.
   */
  private Optional<CompletableFuture<Failure>> askForEvents(Pod pod, Fleet fleet, Instant now) {
    String handler = fleet.cluster().handlerOf(pod.spec().runtimeClassName());
    if (!pod.status().gpuContainers().awaitsSandbox()
        || !pod.holdsResources()
        || handler.isEmpty()
        || fleet
            .node(pod.spec().nodeName())
            .filter(it -> !it.node().facts().runtimeHandlers().contains(handler))
            .isEmpty()) {
      return Optional.empty();
    }
    Duration age = Duration.between(requireNonNullElse(pod.status().started(), now), now);
    suspects.add(
        pod,
        now.plus(
            Collections.max(
                List.of(SHORTEST_WAIT, Collections.min(List.of(age.dividedBy(2), WINDOW))))));
    return Optional.of(requests.sandboxFailure(pod, handler));
  }
}
