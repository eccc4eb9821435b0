package io.gpuusher.cluster.watch;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The clock against which Leases expire. Nobody can renew a Lease while the API server is down, so
 * this clock stands still during an outage and for 45 seconds after it. Otherwise every outage
 * would make all agents and the scheduler look dead.
 */
final class LeaseClock {
  private static final Duration TIME_TO_RENEW = Duration.ofSeconds(45);

  private @Nullable Instant lastConnected;
  private Instant resumes = Instant.MIN;

  Instant at(Instant now, boolean connected) {
    if (lastConnected != null && !connected) {
      resumes = now.plus(TIME_TO_RENEW);
    }
    if (connected && now.isAfter(resumes)) {
      lastConnected = now;
    }
    return requireNonNullElse(lastConnected, now);
  }
}
