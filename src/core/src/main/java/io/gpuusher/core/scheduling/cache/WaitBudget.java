package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.fleet.SchedulerQueue;
import io.gpuusher.core.fleet.SchedulerQueue.Entry;
import java.time.Duration;
import java.util.Map;

/**
 * Limits how long filter may put off its answers.
 *
 * <p>kube-scheduler takes one pod at a time, so a wait for one pod delays every pod that is queued
 * behind it. All waits therefore draw on one budget, which is renewed only when the pods that they
 * delayed have left the queue. These waits delay no pod by more than that budget, whatever the
 * evidence that caused them. Only the short wait for a nomination, which is meant to save the
 * scheduler time, is not counted here.
 */
public final class WaitBudget {

  public static final int IN_ALL_MILLIS = 4_000;

  /**
   * A pod that found no node, and is tried again after this long, was not held up by Usher's waits
   * in the meantime.
   */
  private static final long NEW_ATTEMPT_MILLIS = 10_000;

  private final AssumedPods assumed;
  private final Duration oneCall;

  /** The scheduler's unbound pods at the time of the latest wait, by UID. */
  private Map<String, Entry> delayed = Map.of();

  private long spentMillis;
  private long lastWaitMillis;
  private boolean waiting;

  /** Creates a budget of which a single call of the scheduler may use {@code oneCall}. */
  public WaitBudget(AssumedPods assumed, Duration oneCall) {
    this.oneCall = oneCall;
    this.assumed = assumed;
  }

  /**
   * Returns whether the answer for this pod may be put off again. If so, the time until the next
   * call of this method or of {@link #endWait} is charged to the budget.
   *
   * @param waited how long ago the scheduler's call arrived
   */
  public boolean tryWait(String uid, SchedulerQueue queue, Duration waited, long now) {
    if (waiting) {
      endWait(now);
    } else if (spentMillis > 0 && delayedPodsHaveLeft(uid, queue, now)) {
      spentMillis = 0;
    }
    waiting = spentMillis < IN_ALL_MILLIS && waited.compareTo(oneCall) < 0;
    if (waiting) {
      delayed = queue.unbound();
      lastWaitMillis = now;
    }
    return waiting;
  }

  public void endWait(long now) {
    if (waiting) {
      spentMillis += Math.max(0, now - lastWaitMillis);
      waiting = false;
    }
  }

  private boolean delayedPodsHaveLeft(String current, SchedulerQueue queue, long now) {
    if (delayed.containsKey(current)
        && (now < lastWaitMillis + NEW_ATTEMPT_MILLIS || isUntried(current, queue))) {
      return false;
    }
    return delayed.keySet().stream().noneMatch(uid -> isUntried(uid, queue) && !assumed.has(uid));
  }

  private static boolean isUntried(String uid, SchedulerQueue queue) {
    Entry pod = queue.unbound().get(uid);
    return pod != null && !pod.unschedulable();
  }
}
