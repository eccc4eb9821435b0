package io.gpuusher.core.learning;

import io.gpuusher.core.failure.Cause;
import io.gpuusher.core.failure.Crash;
import io.gpuusher.core.failure.Failure;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.filter.FailureRule;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Words;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A GPU pod that has a node but does not run, with the cause as far as it is known. {@code usher
 * explain}, the doctor and the console show this in place of saying that the pod fits its node.
 *
 * <p>Nothing here reads a log. The cause comes from the pod's status, or from the lesson that the
 * failure controller drew from the log, so no text of the container reaches a report.
 *
 * @param cause a name from {@code causes.txt}, or else the kubelet's reason
 * @param blame {@code gpu}, {@code driver}, {@code node}, {@code pod} or {@code unknown}
 * @param what a sentence that says what happened
 */
public record CrashingPod(
    Pod pod, Crash crash, String cause, String blame, String what, String fix) {
  private static final Set<String> IMAGE_REASONS =
      Set.of("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName");

  /** Returns the crashing pods that hold GPUs of this node. */
  public static Stream<CrashingPod> on(NodeState node, Fleet fleet, Instant now) {
    return node.pods().stream().flatMap(tracked -> of(tracked.pod(), fleet, now).stream());
  }

  /** Returns the pod's crash, unless it runs, has succeeded or is being deleted. */
  public static Optional<CrashingPod> of(Pod pod, Fleet fleet, Instant now) {
    if (pod.status().deletion() != null || pod.status().phase().equals("Succeeded")) {
      return Optional.empty();
    }
    return pod.status()
        .gpuContainers()
        .crashAt(now)
        .map(
            crash ->
                gpuCause(pod, crash, fleet, now)
                    .map(
                        it ->
                            new CrashingPod(
                                pod, crash, it.name(), Words.of(it.blame()), it.what(), it.fix()))
                    .orElseGet(() -> withoutGpuCause(pod, crash)));
  }

  /** Returns {@code crashes}, {@code cannot start} or {@code has failed}. */
  public String state() {
    if (pod.status().finished()) {
      return "has failed";
    }
    return crash.exitCode() == null ? "cannot start" : "crashes";
  }

  /**
   * Returns one sentence with the container, the cause and the blame, worded as the pod's Event.
   */
  public String message() {
    return "container %s %s: %s (cause: %s, blame: %s)"
        .formatted(crash.container(), state(), what, cause, blame);
  }

  private static Optional<Cause> gpuCause(Pod pod, Crash crash, Fleet fleet, Instant now) {
    Failure failure = pod.status().gpuContainers().failure();
    if (failure == null || !failure.container().equals(crash.container())) {
      return Optional.empty();
    }
    if (failure.symptom() != null) {
      return AttributedFailure.of(pod, failure, fleet, now).map(AttributedFailure::cause);
    }
    return fleet.cluster().lessons().all().stream()
        .filter(lesson -> explains(lesson, pod, fleet))
        .max(Comparator.comparing(lesson -> lesson.witness().time()))
        .map(Lesson::cause)
        .or(
            () ->
                Optional.ofNullable(pod.status().gpuContainers().recorded())
                    .map(GpuContainers.Recorded::cause));
  }

  /**
   * Returns whether the lesson was learned from this pod, or from the same container on a GPU like
   * this pod's. Of many replicas that crash alike, only the first few have their logs read.
   */
  private static boolean explains(Lesson lesson, Pod pod, Fleet fleet) {
    if (lesson.witness().uid().equals(pod.uid())) {
      return true;
    }
    return lesson.scope() == Lesson.Scope.CONTAINER
        && lesson.namespace().equals(pod.namespace())
        && pod.spec().gpuContainers().stream()
            .map(Container::digest)
            .anyMatch(lesson.container()::equals)
        && fleet
            .node(pod.spec().nodeName())
            .map(NodeState::node)
            .filter(
                node ->
                    lesson.place().node().equals(node.name())
                        || FailureRule.covers(lesson, node.facts().heldBy(pod), pod.demand()))
            .isPresent();
  }

  private static CrashingPod withoutGpuCause(Pod pod, Crash crash) {
    String reason = crash.reason().isEmpty() ? "Error" : crash.reason();
    if (reason.equals("OOMKilled")) {
      return new CrashingPod(
          pod,
          crash,
          reason,
          "pod",
          "it ran out of the host's memory, not the GPU's",
          "raise the container's memory limit");
    }
    if (IMAGE_REASONS.contains(reason)) {
      return new CrashingPod(
          pod,
          crash,
          reason,
          "pod",
          "its image cannot be pulled",
          "check the image's name and the pod's imagePullSecrets");
    }
    if (crash.exitCode() == null) {
      return new CrashingPod(
          pod,
          crash,
          reason,
          "unknown",
          "the kubelet could not start it",
          "see the Events in kubectl describe pod");
    }
    return new CrashingPod(
        pod,
        crash,
        reason,
        "unknown",
        "it exited with status " + crash.exitCode() + ", and no GPU error is known",
        "see kubectl logs -c "
            + crash.container()
            + (pod.status().finished() ? "" : " --previous"));
  }
}
