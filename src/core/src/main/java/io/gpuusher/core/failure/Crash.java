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

  private static final Duration FIRST_BACK_OFF = Duration.ofSeconds(10);
  private static final Duration LONGEST_BACK_OFF = Duration.ofMinutes(5);
  private static final int LOOP_RESTARTS = 3;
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

  /**
   * Returns whether the pod's GPUs count as idle: no container uses them, and this one cannot start
   * or is in a crash loop, as opposed to having failed once after a long run.
   */
  public boolean wastesGpus() {
    return idlesGpus
        && (exitCode == null || (restarts >= LOOP_RESTARTS && ran.compareTo(BACK_OFF_RESET) < 0));
  }

  /**
   * Estimates for how much of the time {@code held} this crash loop left the GPUs idle. A status
   * keeps no times of earlier runs, so the estimate is the sum of the kubelet's default back-offs,
   * which double from 10 seconds up to 5 minutes. A container that never ran wasted all the time.
   */
  public Duration wastedOf(Duration held) {
    if (exitCode == null && restarts == 0) {
      return held;
    }
    Duration waited = Duration.ZERO;
    Duration backOff = FIRST_BACK_OFF;
    // The kubelet's first restart is immediate.
    for (long restart = 1; restart < restarts && waited.compareTo(held) < 0; restart++) {
      waited = waited.plus(backOff);
      backOff = Collections.min(List.of(backOff.multipliedBy(2), LONGEST_BACK_OFF));
    }
    return Collections.min(List.of(waited, held));
  }

  public boolean lastsAt(Instant now) {
    return recoversAt == null || now.isBefore(recoversAt);
  }
}
