package io.gpuusher.registry.lookup;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Limits the rate of look-ups at one server. A burst starts at once, later look-ups are queued at a
 * steady rate, and a look-up that would wait over a minute is refused. This class is not
 * thread-safe.
 */
public final class RateLimiter {
  static final Duration LONGEST_QUEUE = Duration.ofSeconds(60);

  private final int burst;
  private final Duration interval;
  private Instant nextTurn = Instant.MIN;

  public RateLimiter(int burst, Duration interval) {
    this.burst = burst;
    this.interval = interval;
  }

  /**
   * Reserves a turn and returns how long the look-up must wait for it, or empty if the queue is too
   * long.
   */
  Optional<Duration> reserve(Instant now) {
    notBefore(now.minus(interval.multipliedBy(burst - 1)));
    Duration delay = nextTurn.isAfter(now) ? Duration.between(now, nextTurn) : Duration.ZERO;
    if (delay.compareTo(LONGEST_QUEUE) > 0) {
      return Optional.empty();
    }
    nextTurn = nextTurn.plus(interval);
    return Optional.of(delay);
  }

  void notBefore(Instant time) {
    if (time.isAfter(nextTurn)) {
      nextTurn = time;
    }
  }
}
