package io.gpuusher.events.transition;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Locale;

/**
 * When and how a pod gave up its GPUs. The time is in whole seconds, like Kubernetes' own
 * timestamps.
 *
 * @param estimated whether no replica saw the end, so that {@code time} is the last moment at which
 *     the pod was known to run
 */
record PodEnd(Instant time, String outcome, boolean estimated) {
  static PodEnd of(Pod pod, Observation observation) {
    PodStatus status = pod.status();
    // A kubelet also marks a pod as finished when it stops the pod for a deletion.
    String outcome =
        status.finished() && !stoppedByDeletion(status)
            ? status.phase().toLowerCase(Locale.ROOT)
            : "deleted";
    if (status.finished() && status.ended() != null) {
      return new PodEnd(status.ended(), outcome, false);
    }
    // A watch delivers the very write that finished the pod, so that write's time is the end. A
    // list may show a later write, whose time must not be used.
    Instant written = observation.reconstructed() ? null : status.written();
    // A list does not show how long before its deletion the pod had finished either.
    Instant latest = observation.reconstructed() ? lastKnown(observation) : observation.seen();
    for (Instant stated : Arrays.asList(written, status.deletionDeadline())) {
      if (stated != null && !stated.isAfter(latest) && isRecent(stated, observation)) {
        return new PodEnd(stated, outcome, false);
      }
    }
    return new PodEnd(lastKnown(observation), outcome, observation.unwatchedSince() != null);
  }

  static PodEnd unseen(Observation observation) {
    return new PodEnd(lastKnown(observation), "unknown", true);
  }

  private static boolean stoppedByDeletion(PodStatus status) {
    return status.deletion() != null
        && (status.ended() == null || !status.ended().isBefore(status.deletion()));
  }

  /**
   * Returns whether a stated end is close enough to the last sight of the pod to be believed. A pod
   * that is stuck long past its deletion timestamp has kept its GPUs from others all that time.
   */
  private static boolean isRecent(Instant stated, Observation observation) {
    return Duration.between(stated, lastKnown(observation)).toSeconds() < 10;
  }

  private static Instant lastKnown(Observation observation) {
    return requireNonNullElse(observation.unwatchedSince(), observation.seen())
        .truncatedTo(ChronoUnit.SECONDS);
  }
}
