package io.gpuusher.events.lease;

import io.gpuusher.events.outbox.Checkpoint;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The content of the events Lease. A name that is not set is empty.
 *
 * @param version the Lease's resource version, or empty if the Lease does not exist
 * @param checkpoint what has been sent to Kafka, or null until a replica has published
 * @param offer if a publisher vacated the Lease because it came to a gap in its own events, the
 *     time at which that gap ends
 * @param wantedBy a standby that asks for the Lease, because it holds events that the publisher
 *     never saw or is failing to send
 */
public record LeaseState(
    String version,
    String holder,
    Duration duration,
    @Nullable Checkpoint checkpoint,
    @Nullable Instant offer,
    String wantedBy) {
  public static final LeaseState ABSENT = new LeaseState("", "", Duration.ZERO, null, null, "");

  public LeaseState takenBy(String replica, Duration length, @Nullable Checkpoint reached) {
    return new LeaseState(version, replica, length, reached, null, "");
  }

  public LeaseState renewed(Checkpoint reached) {
    return new LeaseState(version, holder, duration, reached, null, wantedBy);
  }

  public LeaseState vacated(Checkpoint reached, @Nullable Instant gapEnd) {
    return new LeaseState(version, "", duration, reached, gapEnd, wantedBy);
  }

  public LeaseState askedForBy(String replica) {
    return new LeaseState(version, holder, duration, checkpoint, offer, replica);
  }
}
