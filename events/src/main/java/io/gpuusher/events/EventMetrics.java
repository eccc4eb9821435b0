package io.gpuusher.events;

import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.model.GapEvents;
import io.gpuusher.events.outbox.Outbox;
import io.gpuusher.events.publish.Sender;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The Prometheus metrics of the event stream. Every series exists from the start, so that an alert
 * sees its first increase.
 */
final class EventMetrics implements Sender.Listener {
  private final MeterRegistry registry;

  EventMetrics(MeterRegistry registry) {
    this.registry = registry;
    Arrays.stream(EventType.values())
        .filter(type -> type != EventType.STREAM_SNAPSHOT)
        .forEach(this::recordedOf);
  }

  void watch(Outbox outbox, Sender sender, Clock clock) {
    gauge("outbox.depth", "Events that Kafka has not acknowledged", () -> outbox.backlog().depth());
    gauge(
        "outbox.bytes",
        "Their size, which events.outboxMiB limits",
        () -> outbox.backlog().bytes());
    gauge("outbox.oldest.age.seconds", "How long the oldest has waited", () -> age(outbox, clock));
    gauge("outbox.durable", "0 while the outbox is in memory", () -> outbox.durable() ? 1 : 0);
    gauge("publisher", "1 on the replica that sends", () -> sender.isPublishing() ? 1 : 0);
    sentCounter();
    failed(0);
    Arrays.stream(GapCause.values()).map(GapCause::code).forEach(this::gaps);
    Stream.of(
            GapCause.OUTBOX_FULL,
            GapCause.DISK_FULL,
            GapCause.STORE_DAMAGED,
            GapCause.STORE_UNUSABLE)
        .forEach(this::faults);
  }

  void watchRetention(Supplier<Number> seconds) {
    gauge("topic.retention.seconds", "How long the topic keeps events; NaN when unknown", seconds);
  }

  void recorded(EventType type) {
    recordedOf(type).increment();
  }

  void storeFault(GapCause cause) {
    faults(cause).increment();
  }

  @Override
  public void sent(String body, boolean gap) {
    sentCounter().increment();
    if (gap) {
      gaps(GapEvents.causeOf(body)).increment();
    }
  }

  @Override
  public void failed(int events) {
    counter("failed", "Events in attempts that failed; they are sent again").increment(events);
  }

  private Counter sentCounter() {
    return counter("sent", "Events that Kafka acknowledged");
  }

  private Counter recordedOf(EventType type) {
    return counter("recorded", "Events that this replica derived", "type", type.shortName());
  }

  private Counter gaps(String cause) {
    return counter("gaps", "Gap events published", "cause", cause);
  }

  private Counter faults(GapCause cause) {
    return counter(
        "store.faults", "Times that the outbox was full or failed", "cause", cause.code());
  }

  private Counter counter(String name, String help, String... tags) {
    return Counter.builder("usher.events." + name).description(help).tags(tags).register(registry);
  }

  private void gauge(String name, String help, Supplier<Number> value) {
    Gauge.builder("usher.events." + name, value).description(help).register(registry);
  }

  private static double age(Outbox outbox, Clock clock) {
    Instant oldest = outbox.backlog().oldest();
    return oldest == null
        ? 0
        : Math.max(0, Duration.between(oldest, clock.instant()).toMillis() / 1000.0);
  }
}
