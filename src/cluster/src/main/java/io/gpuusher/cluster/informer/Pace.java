package io.gpuusher.cluster.informer;

import java.time.Duration;

/**
 * How closely an informer follows its resource. Every request is a line in the API server's audit
 * log, so a resource gets the slowest pace that its readers can bear.
 *
 * @param watchLength how long each watch stays open. Changes arrive at once at any length, but a
 *     dead connection is noticed only when a watch is overdue.
 * @param confirmAfter the time between consistent reads; zero for one before every watch
 */
public record Pace(Duration watchLength, Duration confirmAfter) {
  /** Allows for a slow answer, and for a watch that is lengthened to receive a bookmark. */
  private static final Duration SLACK = Duration.ofSeconds(6);

  public static Pace every(int seconds) {
    return new Pace(Duration.ofSeconds(seconds), Duration.ZERO);
  }

  /** An informer whose last consistent read is older than this has fallen behind. */
  Duration overdueAfter() {
    return confirmAfter.plus(watchLength).plus(SLACK);
  }
}
