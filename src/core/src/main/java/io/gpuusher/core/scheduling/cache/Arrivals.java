package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.SchedulerQueue;
import io.gpuusher.core.pod.Pod;
import java.util.Map;

/**
 * Detects that a burst of GPU pods is still being created, so that filter can wait briefly for its
 * end. Pods of another scheduler may come with the burst, and the guard can avoid only pods that it
 * has seen. Pods without GPUs do not prolong a burst, since a busy cluster creates them all the
 * time.
 *
 * <p>Every quiet moment ends a burst, so bursts that follow each other closely are each waited for.
 * A pod waits only for its own burst, so later pods cannot hold it up again and again.
 */
public final class Arrivals {
  private static final long QUIET_MILLIS = 100;

  /** Filter stops waiting this long after a burst began, because a stream of pods never ends. */
  private static final long LONGEST_WAIT_MILLIS = 750;

  private long seen = -1;
  private boolean arriving;
  private long firstMillis;
  private long lastMillis = Long.MIN_VALUE;

  /** The schedulers' queues at the last quiet moment. */
  private Map<String, SchedulerQueue> beforeBurst = Map.of();

  public void update(Fleet fleet, long now) {
    if (fleet.arrivals() != seen && seen >= 0) {
      firstMillis = arriving ? firstMillis : now;
      lastMillis = now;
      arriving = true;
    } else if (now >= lastMillis + QUIET_MILLIS) {
      beforeBurst = fleet.queues();
      arriving = false;
    }
    seen = fleet.arrivals();
  }

  /**
   * Returns whether the burst that brought this pod is still arriving. A continuous stream counts
   * as a burst only at its start.
   */
  public boolean inBurstOf(Pod pod, long now) {
    SchedulerQueue before = beforeBurst.getOrDefault(pod.spec().scheduler(), SchedulerQueue.EMPTY);
    return arriving
        && now < firstMillis + LONGEST_WAIT_MILLIS
        && !before.unbound().containsKey(pod.uid());
  }
}
