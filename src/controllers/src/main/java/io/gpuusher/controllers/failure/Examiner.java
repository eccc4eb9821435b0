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

/**
 * Finds out for {@link FailureController} why suspect pods failed, from their status, logs and
 * Events. The requests of each round are bounded, so that a mass crash cannot flood the API server.
 * This class is not thread-safe.
 */
final class Examiner {
  private static final int REQUESTS_PER_ROUND = 5;
  private static final int FINDINGS_PER_ROUND = 10;
  private static final int PODS_PER_ROUND = 1000;

  /**
   * How many logs are read in one {@link #WINDOW} for the same container on the same GPU model and
   * driver branch. Further logs would show the same error.
   */
  private static final int ALIKE_LOGS = 5;

  private static final Duration WINDOW = Duration.ofMinutes(1);

  private static final Duration SHORTEST_WAIT = Duration.ofSeconds(2);

  private record Examination(Pod pod, CompletableFuture<Failure> answer) {}

  private final SuspectPods suspects;
  private final PodRequests requests;
  private final boolean readLogs;

  /**
   * When each pod's last recognised failure ended, by the pod's UID. Only a later failure is
   * examined.
   */
  private final Map<String, Instant> recognised = new HashMap<>();

  private final Map<List<String>, Integer> logsRead = new HashMap<>();
  private Instant windowEnd = Instant.MIN;

  Examiner(SuspectPods suspects, PodRequests requests, boolean readLogs) {
    this.suspects = suspects;
    this.requests = requests;
    this.readLogs = readLogs;
  }

  /**
   * Examines the pods that are due, and returns the failures that it could attribute. Blocks until
   * its concurrent requests are answered or time out.
   */
  List<AttributedFailure> round(FleetView view, Instant now) {
    if (now.isAfter(windowEnd)) {
      windowEnd = now.plus(WINDOW);
      logsRead.clear();
      Fleet fleet = view.current().orElseThrow();
      recognised.keySet().removeIf(uid -> fleet.pod(uid).isEmpty());
    }
    List<Examination> examinations = new ArrayList<>();
    int sent = 0;
    for (int taken = 0;
        taken < PODS_PER_ROUND
            && sent < REQUESTS_PER_ROUND
            && examinations.size() < FINDINGS_PER_ROUND;
        taken++) {
      Optional<String> uid = suspects.take(now);
      if (uid.isEmpty()) {
        break;
      }
      // The snapshot is read after the pod leaves the queue. A change that it lacks queues the pod
      // again.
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
        examinations.add(new Examination(pod, request.get()));
      } else if (failure != null && failure.symptom() != null) {
        examinations.add(new Examination(pod, CompletableFuture.completedFuture(failure)));
      }
    }
    Fleet fleet = view.current().orElseThrow();
    List<AttributedFailure> found =
        examinations.stream()
            .flatMap(it -> AttributedFailure.of(it.pod(), it.answer().join(), fleet, now).stream())
            .toList();
    found.forEach(it -> recognised.put(it.pod().uid(), endOfFailure(it.pod())));
    return found;
  }

  private boolean isKnown(Pod pod) {
    Instant last = recognised.get(pod.uid());
    return last != null && !endOfFailure(pod).isAfter(last);
  }

  /** Returns when the failed container ended, or the epoch if it never ran. */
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
   * Looks for the kubelet's Event about a missing runtime handler. A tenant can forge Events, so
   * they are read only if the pod really lacks its sandbox and the node does not list the handler.
   * The pod is queued again, with back-off, in case the Event comes later.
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
