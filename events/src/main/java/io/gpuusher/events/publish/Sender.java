package io.gpuusher.events.publish;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.events.model.DataLimits;
import io.gpuusher.events.outbox.Checkpoint;
import io.gpuusher.events.outbox.Outbox;
import io.gpuusher.events.outbox.OutboxRow;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Sends the outbox to Kafka while this replica holds the Lease, and deletes each row once Kafka has
 * acknowledged it. One thread calls {@link #step}, and the {@link Publisher}'s thread grants and
 * revokes the {@link LeaseTerm}.
 */
public final class Sender {
  private static final int BATCH = 1000;
  private static final Duration LAST_BATCH = Duration.ofSeconds(2);

  private static final Duration TOPIC_CHECK = Duration.ofSeconds(2);

  /** The topic to which a term sends. */
  private record Target(LeaseTerm term, String topicId) {}

  /** Receives the outcome of each attempt to send, for the metrics. */
  public interface Listener {
    void sent(String body, boolean gap);

    void failed(int events);
  }

  private final Outbox outbox;
  private final EventSink sink;
  private final StreamEvents streamEvents;
  private final InstantSource steadyClock;
  private final Listener listener;
  private @Nullable LeaseTerm term;
  private Instant validUntil = Instant.MIN;
  private boolean inFlight;
  private volatile boolean reachesKafka;
  private volatile boolean probing;
  private volatile @Nullable Target target;
  private Instant nextTopicCheck = Instant.MIN;

  public Sender(
      Outbox outbox,
      EventSink sink,
      StreamEvents streamEvents,
      InstantSource steadyClock,
      Listener listener) {
    this.outbox = outbox;
    this.sink = sink;
    this.streamEvents = streamEvents;
    this.steadyClock = steadyClock;
    this.listener = listener;
  }

  /** Sends the oldest rows if this replica may publish, and returns whether it sent any. */
  public boolean step() throws EventSink.Unavailable, InterruptedException {
    LeaseTerm current = term();
    try {
      if (current != null) {
        return isPublishing() && sendBatch(current);
      }
      if (probing) {
        checkTopic();
      } else {
        disconnect();
      }
      return false;
    } catch (EventSink.Unavailable e) {
      disconnect();
      throw e;
    }
  }

  /** Returns whether at least a full batch is waiting to be sent. */
  public boolean isBehind() {
    return outbox.backlog().depth() >= BATCH;
  }

  /** Returns whether this replica holds the Lease and has renewed it recently enough to send. */
  public synchronized boolean isPublishing() {
    return term != null && steadyClock.instant().isBefore(validUntil);
  }

  boolean reachesKafka() {
    return reachesKafka;
  }

  /**
   * Sets whether a standby should test its connection to Kafka, which it must do before it asks for
   * the Lease.
   */
  void probe(boolean wanted) {
    probing = wanted;
  }

  /**
   * Returns the ID of the topic to which the term sends or, before its first connection, the
   * inherited ID.
   */
  String topicId(LeaseTerm of) {
    Target known = target;
    return known != null && known.term().equals(of) ? known.topicId() : of.inherited().topicId();
  }

  synchronized @Nullable LeaseTerm term() {
    return term;
  }

  synchronized void grant(LeaseTerm granted, Instant until) {
    term = granted;
    validUntil = until;
    probing = false;
  }

  /**
   * Ends the term. A batch in flight gets a moment to be acknowledged, so that the next publisher
   * need not repeat it, and is aborted after that.
   */
  void revoke() throws InterruptedException {
    synchronized (this) {
      term = null;
      long deadline = System.nanoTime() + LAST_BATCH.toNanos();
      while (inFlight && System.nanoTime() - deadline < 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
      if (!inFlight) {
        return;
      }
    }
    sink.close();
  }

  private void disconnect() {
    reachesKafka = false;
    nextTopicCheck = Instant.MIN;
    sink.close();
  }

  /** Connects and returns the topic's state, or returns empty if that was checked a moment ago. */
  private Optional<EventSink.TopicState> checkTopic()
      throws EventSink.Unavailable, InterruptedException {
    if (steadyClock.instant().isBefore(nextTopicCheck)) {
      return Optional.empty();
    }
    EventSink.TopicState topic = sink.connect();
    reachesKafka = true;
    nextTopicCheck = steadyClock.instant().plus(TOPIC_CHECK);
    return Optional.of(topic);
  }

  private boolean sendBatch(LeaseTerm current) throws EventSink.Unavailable, InterruptedException {
    Optional<EventSink.TopicState> topic;
    try {
      topic = checkTopic();
    } catch (EventSink.Unavailable e) {
      listener.failed((int) Math.min(BATCH, outbox.backlog().depth()));
      throw e;
    }
    if (!beginSending(current)) {
      return false;
    }
    try {
      if (topic.isPresent()) {
        noteTopic(topic.get().id(), current);
      }
      Checkpoint sent = current.mayStillRepeat(outbox.acknowledged()) ? current.inherited() : null;
      List<List<OutboxRow>> batches =
          SendBatches.of(outbox.oldest(BATCH + 1, sent), BATCH, current);
      for (List<OutboxRow> rows : batches) {
        send(rows, current);
      }
      if (topic.isPresent() && !isBehind()) {
        streamEvents.snapshotIfDue(topic.get(), outbox.mark().watchedUntil());
      }
      return !batches.isEmpty();
    } finally {
      endSending();
    }
  }

  private void noteTopic(String topicId, LeaseTerm current)
      throws EventSink.Unavailable, InterruptedException {
    String before = topicId(current);
    if (!before.isEmpty() && !before.equals(topicId)) {
      streamEvents.topicLost();
    }
    target = new Target(current, topicId);
  }

  private void send(List<OutboxRow> rows, LeaseTerm current)
      throws EventSink.Unavailable, InterruptedException {
    record Sending(OutboxRow row, String body, CompletableFuture<Void> answer) {}
    List<Sending> sending = new ArrayList<>();
    List<OutboxRow> done = new ArrayList<>();
    for (OutboxRow row : rows) {
      EstimateCorrections.of(row, current.inherited().mark())
          .ifPresentOrElse(
              body -> sending.add(new Sending(row, body, sink.send(row.key(), body))),
              () -> done.add(row));
    }
    EventSink.Unavailable failure = null;
    for (Sending each : sending) {
      try {
        awaitAcknowledgement(each.row(), each.body(), each.answer());
        done.add(each.row());
      } catch (EventSink.Unavailable e) {
        failure = requireNonNullElse(failure, e);
      }
    }
    outbox.remove(done);
    done.stream().filter(OutboxRow::gap).forEach(streamEvents::gapSent);
    if (failure != null) {
      listener.failed(rows.size() - done.size());
      throw failure;
    }
  }

  /**
   * Waits for the acknowledgement of a row. A record that Kafka will never accept is sent again
   * shortened and, failing that, is replaced by a gap, so that it cannot block the rows behind it.
   */
  private void awaitAcknowledgement(OutboxRow row, String body, CompletableFuture<Void> answer)
      throws EventSink.Unavailable, InterruptedException {
    try {
      EventSink.await(answer);
    } catch (EventSink.Refused asItIs) {
      try {
        EventSink.await(sink.send(row.key(), DataLimits.TIGHT.cutEvent(body)));
      } catch (EventSink.Refused e) {
        streamEvents.refused(row, e);
        return;
      }
    }
    listener.sent(body, row.gap());
  }

  private synchronized boolean beginSending(LeaseTerm current) {
    inFlight = current.equals(term) && isPublishing();
    return inFlight;
  }

  private synchronized void endSending() {
    inFlight = false;
    notifyAll();
  }
}
