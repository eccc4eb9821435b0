package io.gpuusher.core.failure;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A container that has exited with an error or cannot be started, as its pod's status shows it.
 * Unlike a {@link Failure}, this covers every container of a GPU pod and every cause, because a pod
 * that does not run holds its GPUs all the same. Reports and the console show it.
 *
 * @param reason the kubelet's word for the last exit, such as {@code Error} or {@code OOMKilled},
 *     or for the failed start, such as {@code ImagePullBackOff}
 * @param exitCode the status of the last exit; null if the container has never run
 * @param ended when the container last exited; null if that is unknown
 * @param ran how long the last run lasted
 * @param recoversAt null unless the container is running again. It then counts as crashing until
 *     this time, by which it has clearly outlasted its last run
 * @param idlesGpus whether none of the pod's GPU containers is running, apart from this one
 */
public record Crash(
    String container,
    String reason,
    @Nullable Long exitCode,
    long restarts,
    @Nullable Instant ended,
    Duration ran,
    @Nullable Instant recoversAt,
    boolean idlesGpus) {
  /** A container that has run this long is healthy to the kubelet, which resets its back-off. */
  private static final Duration BACK_OFF_RESET = Duration.ofMinutes(10);

  private static final Duration MARGIN = Duration.ofSeconds(10);

  /**
   * Returns when a restarted container counts as recovered. A crash loop shows the container as
   * running for a part of every round, such as while it loads a model, so running proves nothing
   * until it has lasted twice as long as the run that failed.
   */
  public static Instant recovery(Instant restarted, Duration lastRun) {
    return restarted.plus(
        Collections.min(List.of(lastRun.multipliedBy(2).plus(MARGIN), BACK_OFF_RESET)));
  }

  public boolean lastsAt(Instant now) {
    return recoversAt == null || now.isBefore(recoversAt);
  }
}
