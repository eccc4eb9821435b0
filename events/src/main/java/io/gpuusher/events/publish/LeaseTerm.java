package io.gpuusher.events.publish;

import io.gpuusher.events.outbox.Checkpoint;
import io.gpuusher.events.outbox.OutboxRow;
import io.gpuusher.events.outbox.WatchMark;
import java.time.Duration;
import java.time.Instant;

/**
 * One period in which this replica holds the Lease and publishes.
 *
 * @param inherited the checkpoint of what earlier publishers had sent
 * @param admittedGap the sequence number of the gap that no replica could fill, and that this term
 *     may therefore publish; 0 for none
 * @param began the time up to which this replica had watched when the term began
 */
record LeaseTerm(Checkpoint inherited, long admittedGap, Instant began) {
  /**
   * This replica's watch may lag behind the previous publisher's, so it may still record events
   * that were already sent. They are trimmed against the inherited checkpoint for this long.
   */
  private static final Duration LAG = Duration.ofSeconds(30);

  boolean mayStillRepeat(WatchMark acknowledged) {
    return acknowledged.watchedUntil().isBefore(began.plus(LAG));
  }

  /**
   * Returns whether sending must stop at this row. A gap is published only after the Lease has been
   * offered to any replica that watched during the gap.
   */
  boolean stopsAt(OutboxRow row) {
    return row.gap() && row.sequence() != admittedGap;
  }
}
