package io.gpuusher.insight.report;

import io.gpuusher.core.pod.Pod;
import java.time.Duration;
import java.time.Instant;

/**
 * Tells {@code usher doctor} and {@code usher explain} whether a pending pod has been ignored by
 * its scheduler, which usually means that the scheduler is not running.
 */
public final class UnattendedPods {
  /** A running scheduler sets a pod's PodScheduled condition well within this time. */
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private UnattendedPods() {}

  public static boolean isUnattended(Pod pod, Instant now) {
    Instant created = pod.status().created();
    return pod.isWaiting()
        && pod.status().scheduled() == null
        && created != null
        && created.plus(PATIENCE).isBefore(now);
  }
}
