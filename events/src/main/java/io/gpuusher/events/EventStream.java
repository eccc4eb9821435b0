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
 * The event stream of one replica. Add {@link #listener} to the watch, then {@link #start}. All
 * work, opening the store included, is on threads of its own.
 */
public final class EventStream implements AutoCloseable {
  private static final int QUEUE = 20_000;

  /** Changes that come close together share one write to the disk. */
  private static final Duration GATHER = Duration.ofMillis(200);

  /**
   * What the stream needs of the service.
   *
   * @param cluster its name in {@code source}
   * @param namespace where the Lease lives
   * @param podWatch the length of each watch of pods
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

  /** Call it after the watch has stopped, and before the client and Vert.x close. */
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
