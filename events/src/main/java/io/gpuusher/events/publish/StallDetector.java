package io.gpuusher.events.publish;

import io.gpuusher.events.outbox.WatchMark;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Lets a standby detect that the publisher renews the Lease but cannot send, while the standby
 * itself can connect to Kafka. Only one thread may use this class.
 */
final class StallDetector {
  /**
   * A working publisher's mark advances every second or two even in an idle cluster, so this long
   * without a change is suspicious.
   */
  private static final Duration SUSPECT = Duration.ofSeconds(3);

  /**
   * When Kafka comes back for all replicas, the publisher gets this long to notice before a standby
   * asks for the Lease.
   */
  private static final Duration GRACE = Duration.ofSeconds(4);

  private @Nullable WatchMark mark;
  private Instant markSince = Instant.MAX;
  private Instant reachingSince = Instant.MAX;

  /**
   * Records one observation. {@code published} is the Lease's mark, or null if this replica has no
   * events waiting.
   */
  void update(@Nullable WatchMark published, boolean reachesKafka, Instant now) {
    if (published == null || !published.equals(mark)) {
      mark = published;
      markSince = now;
    }
    if (!reachesKafka || !isSuspected(now)) {
      reachingSince = Instant.MAX;
    } else if (reachingSince.isAfter(now)) {
      reachingSince = now;
    }
  }

  boolean isSuspected(Instant now) {
    return Duration.between(markSince, now).compareTo(SUSPECT) >= 0;
  }

  boolean isConfirmed(Instant now) {
    return Duration.between(reachingSince, now).compareTo(GRACE) >= 0;
  }
}
