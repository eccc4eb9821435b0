package io.gpuusher.core.node;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the agent has measured on one whole GPU since its present holder came. The agent writes
 * these figures into the Node annotation {@code gpu-usher.io/devices}, at most once in five
 * minutes, so they may be that much out of date.
 *
 * @param peakMemoryMiB the most memory that any reading showed in use; 0 if none showed any
 * @param peakProvisional whether the agent has seen too little work to take the peak as typical
 * @param startMissed whether the holder was already there when the agent first looked. Many
 *     programs use the most memory while they load, so the true peak may be higher
 * @param idleSince the time since which the card has done no work; null if it has worked lately
 * @param idleSeenAt when the agent last confirmed {@code idleSince}; null if it does not say
 * @param idleSeconds the length of the holder's earlier idle periods, without the present one
 */
public record CardUse(
    long peakMemoryMiB,
    boolean peakProvisional,
    boolean startMissed,
    @Nullable Instant idleSince,
    @Nullable Instant idleSeenAt,
    long idleSeconds) {
  /** How often the agent renews {@link #idleSeenAt} while a card stays idle. */
  public static final Duration CONFIRMATION_INTERVAL = Duration.ofHours(1);

  /** A confirmation that is older than this is overdue, so its agent has stopped measuring. */
  private static final Duration OVERDUE = CONFIRMATION_INTERVAL.plusMinutes(10);

  /** Returns the start of the idle period that lasts until {@code now}, if the card is in one. */
  public Optional<Instant> idleSinceAt(Instant now) {
    return Optional.ofNullable(idleSince).filter(since -> idleUntil(now).equals(now));
  }

  /**
   * Returns the idle time of a holder that had the card from {@code start} to {@code end}. The
   * result never exceeds that span, even if the node's clock is wrong.
   */
  public long idleSecondsBetween(Instant start, Instant end) {
    long present =
        idleSince == null
            ? 0
            : Duration.between(idleSince.isAfter(start) ? idleSince : start, idleUntil(end))
                .toSeconds();
    return Math.min(idleSeconds + Math.max(0, present), Duration.between(start, end).toSeconds());
  }

  /** Returns {@code time}, or else the last confirmation if the next one was overdue by then. */
  private Instant idleUntil(Instant time) {
    return idleSeenAt != null && idleSeenAt.plus(OVERDUE).isBefore(time) ? idleSeenAt : time;
  }
}
