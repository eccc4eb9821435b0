package io.gpuusher.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.cluster.client.RepeatingThread;
import io.gpuusher.core.fleet.FleetListener;
import io.gpuusher.events.journal.ChangeQueue;
import io.gpuusher.events.journal.Journal;
import io.gpuusher.events.journal.LogStore;
import io.gpuusher.events.kafka.KafkaSink;
import io.gpuusher.events.lease.KubernetesLease;
import io.gpuusher.events.publish.StreamEvents;
import io.gpuusher.events.transition.BatchBuilder;
import io.gpuusher.events.transition.PodDetails;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Vertx;
import java.net.URLEncoder;
import java.time.Clock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The entry point of this module, which wires up the event stream of one replica. Add {@link
 * #listener} to the cluster watch, and then call {@link #start}. All work, including the opening of
 * the outbox, happens on the stream's own threads.
 */
public final class EventStream implements AutoCloseable {
  private static final int QUEUE = 20_000;

  /** The pause after a small batch, which lets the next changes share one write to the disk. */
  private static final Duration GATHER = Duration.ofMillis(200);

  /**
   * What the stream needs from the rest of the service.
   *
   * @param cluster the cluster's name, which becomes part of each event's {@code source}
   * @param namespace the namespace of the Lease
   * @param podWatch how long each watch request for pods lasts
   */
  public record Services(
      Vertx vertx,
      KubernetesClient client,
      String cluster,
      String namespace,
      Duration podWatch,
      MeterRegistry registry,
      Clock clock) {}

  private final EventSettings settings;
  private final Services services;
  private final RecentEvents recentEvents;
  private final EventMetrics metrics;
  private final ChangeQueue changeQueue;
  private final @Nullable DeliveryThreads delivery;
  private final RepeatingThread recording;
  private volatile @Nullable Journal journal;
  private boolean delivering;

  public EventStream(EventSettings settings, Services services, RecentEvents recentEvents) {
    this.settings = settings;
    this.services = services;
    this.recentEvents = recentEvents;
    metrics = new EventMetrics(services.registry());
    changeQueue = new ChangeQueue(services.clock(), QUEUE, services.podWatch());
    delivery = settings.kafka().isOn() ? delivery() : null;
    recording =
        new RepeatingThread(
            "events-journal", "record events", Duration.ofSeconds(2), this::record, this::flush);
  }

  public FleetListener listener() {
    return changeQueue;
  }

  public void start() {
    recording.start();
  }

  /**
   * Records and sends what is left, for a few seconds at most. Call this after the watch has
   * stopped, and before the Kubernetes client and Vert.x are closed.
   */
  @Override
  public void close() {
    try {
      recording.stop(Duration.ofSeconds(2));
      if (delivery != null) {
        delivery.stop();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void record() throws InterruptedException {
    if (journal == null) {
      journal = openJournal();
    }
    boolean worked = journal.step();
    if (delivery != null && !delivering && journal.hasStarted()) {
      delivering = true;
      delivery.start();
    }
    if (!worked) {
      changeQueue.await(Duration.ofMillis(100));
    } else if (!journal.isBehind()) {
      recording.pause(GATHER);
    }
  }

  private void flush() {
    boolean more = true;
    while (more && journal != null && !Thread.currentThread().isInterrupted()) {
      more = journal.step();
    }
  }

  private DeliveryThreads delivery() {
    var sink = new KafkaSink(services.vertx(), settings.kafka(), settings.topic());
    metrics.watchRetention(sink::retentionSeconds);
    return new DeliveryThreads(
        settings,
        sink,
        new KubernetesLease(services.client(), services.namespace(), services.clock()),
        new StreamEvents(
            sink, source(), () -> requireNonNull(journal).running(), services.clock(), metrics),
        metrics,
        services.clock());
  }

  private String source() {
    return "/clusters/" + URLEncoder.encode(services.cluster(), UTF_8).replace("+", "%20");
  }

  private Journal openJournal() {
    return new Journal(
        changeQueue,
        delivery == null ? new LogStore() : delivery.outbox(),
        new BatchBuilder.Options(source(), new PodDetails(settings.podLabels())),
        (type, json) -> {
          metrics.recorded(type);
          recentEvents.add(json);
        });
  }
}
