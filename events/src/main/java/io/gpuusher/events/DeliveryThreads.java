package io.gpuusher.events;

import io.gpuusher.cluster.client.RepeatingThread;
import io.gpuusher.events.lease.Election;
import io.gpuusher.events.lease.KubernetesLease;
import io.gpuusher.events.lease.LeaseStore;
import io.gpuusher.events.outbox.Outbox;
import io.gpuusher.events.publish.EventSink;
import io.gpuusher.events.publish.Publisher;
import io.gpuusher.events.publish.Sender;
import io.gpuusher.events.publish.StreamEvents;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * Runs the two threads that deliver the outbox to Kafka. One steps the {@link Sender}, and the
 * other steps the {@link Publisher}, so that a slow broker never delays a renewal of the Lease.
 */
final class DeliveryThreads {
  private static final Duration IDLE = Duration.ofMillis(50);
  private static final Duration DRAIN = Duration.ofSeconds(2);

  /**
   * The pause after a small batch, which lets the next events share their Kafka requests and their
   * deletion from the outbox.
   */
  private static final Duration GATHER = Duration.ofMillis(200);

  /** A monotonic clock for the Lease, because a wall clock can jump when it is set. */
  private static final InstantSource STEADY = () -> Instant.EPOCH.plusNanos(System.nanoTime());

  private final EventSettings settings;
  private final Outbox outbox;
  private final EventSink sink;
  private final LeaseStore leases;
  private final Sender sender;
  private final RepeatingThread sending;
  private final RepeatingThread leasing;
  private @Nullable Publisher publisher;

  DeliveryThreads(
      EventSettings settings,
      EventSink sink,
      LeaseStore leases,
      StreamEvents streamEvents,
      EventMetrics metrics,
      Clock clock) {
    this.settings = settings;
    this.sink = sink;
    this.leases = leases;
    outbox = new Outbox(settings.dataDir(), settings.outboxBytes(), clock, metrics::storeFault);
    sender = new Sender(outbox, sink, streamEvents, STEADY, metrics);
    Duration round = Election.round(settings.lease());
    sending =
        new RepeatingThread(
            "events-sender", "send events", Duration.ofSeconds(1), this::send, () -> {});
    leasing =
        new RepeatingThread(
            "events-lease",
            "use the Lease " + KubernetesLease.NAME,
            round,
            this::lease,
            this::resign);
    metrics.watch(outbox, sender, clock);
  }

  Outbox outbox() {
    return outbox;
  }

  /**
   * Starts both threads. Call this only after the journal has recorded its first lists, so that the
   * outbox already holds the gap for the time in which this replica was down.
   */
  void start() {
    sending.start();
    leasing.start();
  }

  void stop() throws InterruptedException {
    long deadline = System.nanoTime() + DRAIN.toNanos();
    while (canDrain() && System.nanoTime() - deadline < 0) {
      Thread.sleep(10);
    }
    leasing.stop(Duration.ofSeconds(3));
    sink.close();
    sending.stop(Duration.ofMillis(300));
    outbox.close();
  }

  private boolean canDrain() {
    return sender.isPublishing() && !sending.isFailing() && outbox.backlog().depth() > 0;
  }

  private void send() throws EventSink.Unavailable, InterruptedException {
    if (sender.step()) {
      sending.pause(sender.isBehind() ? Duration.ZERO : GATHER);
      return;
    }
    if (outbox.backlog().depth() == 0) {
      outbox.awaitRows(IDLE.multipliedBy(4));
    } else {
      sending.pause(IDLE);
    }
  }

  private void lease() throws InterruptedException {
    if (publisher == null) {
      String replica = System.getenv().getOrDefault("HOSTNAME", "usher") + "_" + outbox.id();
      publisher = new Publisher(replica, settings.lease(), leases, outbox, sender, STEADY);
    }
    publisher.step();
    leasing.pause(Election.round(settings.lease()));
  }

  private void resign() throws InterruptedException {
    if (publisher != null) {
      publisher.resign();
    }
  }
}
