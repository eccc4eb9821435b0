package io.gpuusher.e2e.differential;

import java.util.List;

/**
 * What happened in one batch.
 *
 * @param violations one line for each broken rule
 * @param nominated GPU pods for which Usher chose a node ahead of the scheduler
 * @param missedPreemptCalls GPU pods that could not preempt because Usher was dead
 */
public record Outcome(
    List<String> violations, Side stock, Side usher, long nominated, long missedPreemptCalls) {
  /**
   * One side's figures for its GPU pods.
   *
   * @param evicted pods of any kind
   * @param longestDelayMillis from joining the queue to being bound at the first attempt
   * @param podsPerSecond in the batch's first pool
   */
  public record Side(
      long pods, long bound, long evicted, long longestDelayMillis, double podsPerSecond) {}
}
