package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.pod.Pod;
import java.time.Instant;

/**
 * Tells whether pods are still being created. The rest of a burst may be another scheduler's, which
 * cannot see our pods until they are bound.
 */
public final class Arrivals {
  private static final long QUIET_MILLIS = 100;

  /** Pods that follow each other more closely belong to one burst, or to an endless stream. */
  private static final long PAUSE_MILLIS = 500;

  /** Arrivals that go on for longer are not waited for. */
  private static final long LONGEST_WAIT_MILLIS = 750;

  /** A creation time has whole seconds, by another clock. */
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

  /** An endless stream is waited for only at its start, and only by the pods that are new. */
  public boolean inBurstOf(Pod pod, long now) {
    Instant created = pod.status().created();
    return created != null
        && now - created.toEpochMilli() < NEW_POD_MILLIS
        && now < Math.min(lastMillis + QUIET_MILLIS, firstMillis + LONGEST_WAIT_MILLIS);
  }
}
