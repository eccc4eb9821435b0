package io.gpuusher.events.publish;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.events.lease.Election;
import io.gpuusher.events.lease.LeaseState;
import io.gpuusher.events.lease.LeaseStore;
import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.model.GapEvents;
import io.gpuusher.events.outbox.Backlog;
import io.gpuusher.events.outbox.Checkpoint;
import io.gpuusher.events.outbox.Outbox;
import io.gpuusher.events.outbox.OutboxRow;
import io.gpuusher.events.outbox.WatchMark;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs this replica's side of the Lease protocol, one round in each {@link #step}.
 *
 * <p>As a standby, it trims the outbox by the Lease's checkpoint and asks {@link Election} whether
 * to take over. As the holder, it renews the Lease with a new checkpoint and permits the {@link
 * Sender} to send. The holder gives the Lease up when it comes to a gap, or when a standby asks for
 * it. Only one thread may use this class.
 */
public final class Publisher {
  private static final Logger LOG = LoggerFactory.getLogger(Publisher.class);

  private final String replica;
  private final Duration duration;
  private final LeaseStore leases;
  private final Outbox outbox;
  private final Sender sender;
  private final InstantSource steadyClock;
  private final StallDetector stall = new StallDetector();
  private Checkpoint checkpoint = Checkpoint.NONE;
  private boolean handedOver;
  private String seenVersion = "";
  private Instant seenSince = Instant.MAX;
  private Instant renewed = Instant.MIN;

  public Publisher(
      String replica,
      Duration duration,
      LeaseStore leases,
      Outbox outbox,
      Sender sender,
      InstantSource steadyClock) {
    this.replica = replica;
    this.duration = duration;
    this.leases = leases;
    this.outbox = outbox;
    this.sender = sender;
    this.steadyClock = steadyClock;
  }

  public void step() throws InterruptedException {
    LeaseState lease = read();
    if (sender.term() != null && !lease.holder().equals(replica)) {
      LOG.atWarn().addKeyValue("holder", lease.holder()).log("lost the events Lease");
      sender.revoke();
    }
    LeaseTerm term = sender.term();
    if (term == null) {
      standBy(lease);
    } else {
      lead(lease, term);
    }
  }

  /**
   * Releases the Lease at shutdown with an exact checkpoint, so that a standby continues without
   * duplicates.
   */
  public void resign() throws InterruptedException {
    LeaseTerm term = sender.term();
    if (term == null) {
      return;
    }
    sender.revoke();
    LeaseState lease = read();
    while (lease.holder().equals(replica) && !vacate(lease, term, null)) {
      lease = read();
    }
  }

  private LeaseState read() {
    // If the read throws, seenSince stays reset. So time in which the API server was unreachable
    // does not count towards the expiry of the Lease.
    Instant since = seenSince;
    seenSince = Instant.MAX;
    LeaseState lease = leases.read();
    Instant now = steadyClock.instant();
    seenSince = lease.version().equals(seenVersion) && since.isBefore(now) ? since : now;
    seenVersion = lease.version();
    return lease;
  }

  private void standBy(LeaseState lease) throws InterruptedException {
    if (lease.checkpoint() != null) {
      outbox.trim(lease.checkpoint());
    }
    Instant now = steadyClock.instant();
    Backlog backlog = outbox.backlog();
    boolean reaches = sender.reachesKafka();
    WatchMark published = requireNonNullElse(lease.checkpoint(), Checkpoint.NONE).mark();
    stall.update(backlog.depth() == 0 ? null : published, reaches, now);
    handedOver &= backlog.depth() > 0;
    sender.probe(handedOver || backlog.owed() || stall.isSuspected(now));
    Optional<OutboxRow> gap = outbox.gapAtHead();
    var status =
        new Election.ReplicaStatus(
            replica,
            outbox.acknowledged().watchedUntil(),
            gap.map(OutboxRow::recordedAt).orElse(null),
            (backlog.owed() && reaches) || stall.isConfirmed(now),
            handedOver && !reaches,
            Duration.between(seenSince, now));
    switch (Election.decide(lease, status)) {
      case WAIT -> {}
      case ASK -> leases.write(lease.askedForBy(replica));
      case TAKE -> take(lease, null);
      case TAKE_AND_ADMIT_GAP -> take(lease, gap.orElseThrow());
    }
  }

  private void take(LeaseState lease, @Nullable OutboxRow admitted) throws InterruptedException {
    Checkpoint found = lease.checkpoint();
    Checkpoint inherited = found == null || admitted == null ? found : found.afterGap(admitted);
    Checkpoint next =
        found == null || admitted == null ? found : found.withUnwatchedSpanOf(admitted);
    Instant asked = steadyClock.instant();
    LeaseState taken = lease.takenBy(replica, duration, next);
    if (!leases.write(taken)) {
      return;
    }
    if (inherited == null) {
      // No replica has ever published, so this is a new installation and its empty disk has lost
      // nothing.
      outbox
          .gapAtHead()
          .filter(gap -> GapEvents.causeOf(gap.body()).equals(GapCause.STORE_LOST.code()))
          .ifPresent(gap -> outbox.remove(List.of(gap)));
    }
    handedOver = false;
    stall.update(null, false, asked);
    checkpoint = requireNonNullElse(next, Checkpoint.NONE);
    var term =
        new LeaseTerm(
            requireNonNullElse(inherited, Checkpoint.NONE),
            admitted == null ? 0 : admitted.sequence(),
            outbox.mark().watchedUntil());

    // The Lease must have a checkpoint before the first event is sent. Otherwise a successor would
    // take the stream for a new one, and drop its StoreLost gap.
    if (inherited != null || leases.write(taken.renewed(checkpoint))) {
      LOG.atInfo().addKeyValue("replica", replica).log("publishing events");
      grant(term, asked);
    }
  }

  private void lead(LeaseState lease, LeaseTerm term) throws InterruptedException {
    Optional<OutboxRow> gap = outbox.gapAtHead().filter(term::stopsAt);
    // Offer the Lease to a replica that watched during the gap, but only once Kafka is reachable.
    // Until then nothing can be sent anyway, and such a replica may still come back.
    if (gap.isPresent() && sender.reachesKafka()) {
      vacate(lease, term, gap.get().recordedAt());
      return;
    }
    if (!lease.wantedBy().isEmpty() && !(outbox.backlog().owed() && sender.reachesKafka())) {
      LOG.atInfo().addKeyValue("to", lease.wantedBy()).log("handing the events Lease over");
      handedOver = true;
      vacate(lease, term, null);
      return;
    }
    WatchMark before = checkpoint.mark();
    checkpoint = checkpoint.advancedTo(outbox.acknowledged()).inTopic(sender.topicId(term));
    Instant now = steadyClock.instant();
    boolean moved = !checkpoint.mark().until(before.watchedUntil()).equals(before);
    boolean due = now.isAfter(renewed.plus(duration.dividedBy(5)));
    if ((moved || due) && leases.write(lease.renewed(checkpoint))) {
      grant(term, now);
    }
  }

  private boolean vacate(LeaseState lease, LeaseTerm term, @Nullable Instant gapEnd)
      throws InterruptedException {
    sender.revoke();
    checkpoint = checkpoint.advancedTo(outbox.acknowledged()).inTopic(sender.topicId(term));
    return leases.write(lease.vacated(checkpoint, gapEnd));
  }

  /**
   * Permits sending for two thirds of the Lease's duration, so that this replica stops well before
   * another may consider the Lease expired.
   */
  private void grant(LeaseTerm term, Instant asked) {
    renewed = asked;
    sender.grant(term, asked.plus(duration.multipliedBy(2).dividedBy(3)));
  }
}
