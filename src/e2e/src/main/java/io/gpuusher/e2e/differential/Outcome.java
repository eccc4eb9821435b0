package io.gpuusher.e2e.differential;

import java.util.List;

/**
 * What happened in one batch.
 *
 * @param violations one line for each broken rule
 * @param nominated the number of GPU pods for which Usher chose a node ahead of the scheduler
 * @param missedPreemptCalls the number of GPU pods that could not preempt because Usher was down
 */
public record Outcome(
    List<String> violations, Side stock, Side usher, long nominated, long missedPreemptCalls) {
  /**
   * The figures for the GPU pods of one side, stock or Usher.
   *
   * @param evicted the number of evicted pods, with or without GPUs
   * @param longestDelayMillis the longest time that a pod was queued before it was bound at its
   *     first attempt
   * @param podsPerSecond the rate of bindings in the batch's first pool
   */
  public record Side(
      long pods, long bound, long evicted, long longestDelayMillis, double podsPerSecond) {}
}
