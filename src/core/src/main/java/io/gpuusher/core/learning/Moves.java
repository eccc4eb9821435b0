package io.gpuusher.core.learning;

import io.gpuusher.core.failure.Failure;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodClaim;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.verdict.Effect;
import java.util.Optional;
import java.util.Set;

/**
 * Decides whether to evict a failing pod under {@code failures.action: move}, so that its
 * controller creates a replacement that can go to a better node.
 */
public final class Moves {
  /** The controllers that replace an evicted pod and let the replacement go to another node. */
  private static final Set<String> CONTROLLERS =
      Set.of("ReplicaSet", "ReplicationController", "StatefulSet", "Job");

  private Moves() {}

  /**
   * Returns the pod from which the lesson was learned, if that pod is still failing and another
   * node would take its replacement. Each lesson evicts at most one pod.
   */
  public static Optional<Pod> candidate(Lesson lesson, Fleet fleet, NodeFilter filter) {
    return fleet
        .pod(lesson.witness().uid())
        .filter(
            it ->
                !lesson.moved() && lesson.isInForce() && lesson.refuses() && it.needs().enforced())
        .filter(
            it -> isReplaced(it.pod()) && isFailing(it.pod()) && fitsElsewhere(it, fleet, filter))
        .map(TrackedPod::pod);
  }

  private static boolean isReplaced(Pod pod) {
    return pod.spec().claims().stream().noneMatch(PodClaim::isStandalone)
        && pod.owner() != null
        && CONTROLLERS.contains(pod.owner().kind());
  }

  private static boolean isFailing(Pod pod) {
    GpuContainers containers = pod.status().gpuContainers();
    Failure failure = containers.failure();
    return pod.holdsResources()
        && pod.status().deletion() == null
        && (containers.awaitsSandbox()
            || (failure != null
                && containers.runs().stream()
                    .noneMatch(it -> it.container().equals(failure.container()))));
  }

  private static boolean fitsElsewhere(TrackedPod tracked, Fleet fleet, NodeFilter filter) {
    Pod pod = tracked.pod();
    Pod successor = pod.withUid("").withSpec(pod.spec().unplaced()).withStatus(PodStatus.NEW);
    PodInfo info = PodInfo.of(fleet, new TrackedPod(successor, tracked.needs(), true));
    return fleet
        .gpuNodes()
        .filter(it -> !it.name().equals(pod.spec().nodeName()) && it.node().facts().model() != null)
        .anyMatch(it -> filter.check(info, it, fleet).isMilderThan(Effect.HIGH_DOUBT));
  }
}
