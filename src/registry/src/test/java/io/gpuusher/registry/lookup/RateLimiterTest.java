package io.gpuusher.registry.lookup;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RateLimiterTest {
  private static final int BURST = 30;
  private static final Duration INTERVAL = Duration.ofMillis(200);

  private final RateLimiter limiter = new RateLimiter(BURST, INTERVAL);

  private List<Duration> reserve(int count, Instant now) {
    return IntStream.range(0, count).boxed().flatMap(i -> limiter.reserve(now).stream()).toList();
  }

  @Test
  void aBurstGoesAtOnceThenASteadyRateThenNone() {
    List<Duration> delays = reserve(1000, Instant.EPOCH);

    assertThat(delays).hasSize(330).isSorted().endsWith(RateLimiter.LONGEST_QUEUE);
    assertThat(delays.subList(BURST - 1, BURST + 1)).containsExactly(Duration.ZERO, INTERVAL);
  }

  @Test
  void quietTimeEarnsOneBurstAndNoMore() {
    reserve(1000, Instant.EPOCH);

    assertThat(reserve(1000, Instant.EPOCH.plusSeconds(3600)))
        .filteredOn(Duration::isZero)
        .hasSize(BURST);
  }
}
