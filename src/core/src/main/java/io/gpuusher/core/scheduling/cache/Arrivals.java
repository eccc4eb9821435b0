package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.pod.Pod;
import java.time.Instant;

/**
 * Detects that a burst of pods is still being created, so that filter can wait briefly for its end.
 * The rest of the burst may belong to another scheduler, and the guard can avoid only pods that it
 * has seen.
 */
public final class Arrivals {
  private static final long QUIET_MILLIS = 100;

  /** Pods that arrive less than this far apart belong to one burst, or to a continuous stream. */
  private static final long PAUSE_MILLIS = 500;

  /** Filter stops waiting this long after a burst began. */
  private static final long LONGEST_WAIT_MILLIS = 750;

  /**
   * A pod counts as new for this long. The margin is wide because a creation time has whole
   * seconds, and comes from the API server's clock.
   */
  private static final long NEW_POD_MILLIS = 3_000;

  private long seen = -1;
  private long firstMillis;
  private long lastMillis = Long.MIN_VALUE;

  public void update(Fleet fleet, long now) {
    if (fleet.arrivals() != seen && seen >= 0) {
      firstMillis = now < lastMillis + PAUSE_MILLIS ? firstMillis : now;
      lastMillis = now;
    }
    seen = fleet.arrivals();
  }

  /**
   * Returns whether the pod is new and its burst is still arriving. A continuous stream counts as a
   * burst only at its start.
   */
  public boolean inBurstOf(Pod pod, long now) {
    Instant created = pod.status().created();
    return created != null
        && now - created.toEpochMilli() < NEW_POD_MILLIS
        && now < Math.min(lastMillis + QUIET_MILLIS, firstMillis + LONGEST_WAIT_MILLIS);
  }
}
