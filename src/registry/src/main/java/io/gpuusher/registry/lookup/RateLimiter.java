package io.gpuusher.registry.lookup;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Spaces the look-ups at one server: a burst, then a steady rate, then none. Not thread-safe. */
public final class RateLimiter {
  static final Duration LONGEST_QUEUE = Duration.ofSeconds(60);

  private final int burst;
  private final Duration interval;
  private Instant nextTurn = Instant.MIN;

  public RateLimiter(int burst, Duration interval) {
    this.burst = burst;
    this.interval = interval;
  }

  /** How long the next look-up must wait; empty when too many wait already. */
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
