package io.gpuusher.events.lease;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.events.outbox.Checkpoint;
import io.gpuusher.events.outbox.WatchMark;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a standby should take the Lease, ask for it, or wait. This class is pure.
 *
 * <p>An expired Lease goes to whichever replica writes first. A vacant Lease that was offered
 * because of a gap goes to a replica that saw more: one that has no gap, watched for longer, or
 * resumed earlier. If there is none, the replica that made the offer takes the Lease back after
 * three rounds and publishes its gap.
 */
public final class Election {
  /** A standby's next move. */
  public enum Move {
    WAIT,
    /** Ask the publisher to hand the Lease over. */
    ASK,
    TAKE,
    /**
     * No other replica watched during the gap at the head of the outbox, so take the Lease and
     * publish the gap.
     */
    TAKE_AND_ADMIT_GAP
  }

  /**
   * What a standby knows about itself.
   *
   * @param watchedUntil the time up to which it saw every change and has nothing left to send
   * @param gapEnd the end of the gap at the head of its outbox, if there is one
   * @param needsToPublish whether it can connect to Kafka, and holds events that the publisher
   *     never saw or is failing to send
   * @param cutOff whether it has handed the Lease over and has not connected to Kafka since
   * @param unchangedFor how long the Lease has had its current version, by this replica's own clock
   */
  public record ReplicaStatus(
      String replica,
      Instant watchedUntil,
      @Nullable Instant gapEnd,
      boolean needsToPublish,
      boolean cutOff,
      Duration unchangedFor) {}

  private Election() {}

  /** Returns how often replicas read a Lease of this duration. */
  public static Duration round(Duration lease) {
    return lease.dividedBy(10);
  }

  public static Move decide(LeaseState lease, ReplicaStatus me) {
    boolean expired = me.unchangedFor().compareTo(lease.duration()) >= 0;
    // A replica's name includes the ID of its locked outbox file. So a Lease in that name is left
    // from before its restart, and no other process can be using it.
    if (expired || lease.holder().equals(me.replica())) {
      return Move.TAKE;
    }
    if (!lease.holder().isEmpty()) {
      return me.needsToPublish() && lease.wantedBy().isEmpty() ? Move.ASK : Move.WAIT;
    }
    if (me.cutOff() || (!lease.wantedBy().isEmpty() && !lease.wantedBy().equals(me.replica()))) {
      return Move.WAIT;
    }
    Instant offer = lease.offer();
    Instant gapEnd = me.gapEnd();
    // A replica that watched beyond the checkpoint takes over even if it has no events from that
    // time, because its checkpoint shortens or closes the other replica's gap.
    WatchMark reported = requireNonNullElse(lease.checkpoint(), Checkpoint.NONE).mark();
    if (offer == null || gapEnd == null || me.watchedUntil().isAfter(reported.watchedUntil())) {
      return Move.TAKE;
    }
    boolean declined = me.unchangedFor().compareTo(round(lease.duration()).multipliedBy(3)) >= 0;
    return gapEnd.isBefore(offer) || (gapEnd.equals(offer) && declined)
        ? Move.TAKE_AND_ADMIT_GAP
        : Move.WAIT;
  }
}
