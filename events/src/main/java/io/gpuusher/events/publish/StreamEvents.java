package io.gpuusher.events.publish;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.events.model.DataLimits;
import io.gpuusher.events.model.Event;
import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.model.GapEvents;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.events.model.SnapshotEvents;
import io.gpuusher.events.outbox.OutboxRow;
import io.gpuusher.format.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Sends the events that only the publisher can derive, which bypass the outbox: the gap for a
 * replaced topic, the gap for an event that Kafka refused, and snapshots of the running pods. Only
 * the sender's thread may use this class.
 */
public final class StreamEvents {
  private static final Logger LOG = LoggerFactory.getLogger(StreamEvents.class);
  private static final Duration SNAPSHOT_EVERY = Duration.ofDays(1);
  private static final int PODS_IN_A_PART = 100;

  /**
   * After a gap of these causes, some pods may never get their release. A snapshot then shows
   * consumers which pods still run.
   */
  private static final Set<String> STATES_LOST =
      Set.of(
          GapCause.STORE_LOST.code(),
          GapCause.STORE_DAMAGED.code(),
          GapCause.STORE_UNUSABLE.code());

  private final EventSink sink;
  private final String source;
  private final Supplier<Stream<ObjectNode>> running;
  private final InstantSource clock;
  private final Sender.Listener listener;
  private List<Long> snapshotOffsets = List.of();
  private Instant snapshotDue;

  /**
   * Creates the sender of such events. {@code running} supplies the event data of each pod that
   * holds GPUs.
   */
  public StreamEvents(
      EventSink sink,
      String source,
      Supplier<Stream<ObjectNode>> running,
      InstantSource clock,
      Sender.Listener listener) {
    this.sink = sink;
    this.source = source;
    this.running = running;
    this.clock = clock;
    this.listener = listener;
    snapshotDue = clock.instant().plus(SNAPSHOT_EVERY);
  }

  void topicLost() throws EventSink.Unavailable, InterruptedException {
    send(GapEvents.event(GapCause.TOPIC_LOST, Instant.EPOCH, clock.instant()));
    LOG.error("the topic is not the one that earlier events went to");
    snapshotDue = Instant.MIN;
  }

  /** Publishes a gap in place of a row that Kafka refuses. */
  void refused(OutboxRow row, EventSink.Refused refusal)
      throws EventSink.Unavailable, InterruptedException {
    JsonNode event = JsonTrees.parse(row.body());
    Instant from =
        requireNonNullElse(JsonTrees.instantOrNull(event.at("/data/placedAt")), row.recordedAt());
    send(GapEvents.event(GapCause.EVENT_REFUSED, from, clock.instant()));
    LOG.atError()
        .addKeyValue("id", event.path("id").asString(""))
        .addKeyValue("cause", refusal.getMessage())
        .log("dropped an event that Kafka refuses");
  }

  void gapSent(OutboxRow gap) {
    if (STATES_LOST.contains(GapEvents.causeOf(gap.body()))
        && gap.recordedAt().isBefore(snapshotDue)) {
      snapshotDue = gap.recordedAt();
    }
  }

  /**
   * Sends a snapshot once a day, after a loss of reported states, and when the topic has deleted
   * records that the last snapshot does not cover.
   *
   * @param asOf the time up to which the running pods are known
   */
  void snapshotIfDue(EventSink.TopicState topic, Instant asOf)
      throws EventSink.Unavailable, InterruptedException {
    if (!asOf.isAfter(snapshotDue) && SnapshotEvents.covers(snapshotOffsets, topic.starts())) {
      return;
    }
    for (int size = PODS_IN_A_PART; size > 0; size /= 10) {
      try {
        snapshot(topic.ends(), asOf, size);
        break;
      } catch (EventSink.Refused e) {
        LOG.atWarn()
            .addKeyValue("pods", size)
            .addKeyValue("cause", e.getMessage())
            .log("Kafka refused a part of the snapshot");
      }
    }
    snapshotOffsets = topic.ends();
    snapshotDue = clock.instant().plus(SNAPSHOT_EVERY);
  }

  private void snapshot(List<Long> offsets, Instant asOf, int size)
      throws EventSink.Unavailable, InterruptedException {
    Instant now = clock.instant();
    Iterator<ObjectNode> pods = running.get().iterator();
    int number = 0;
    do {
      ArrayNode part = Json.array();
      while (part.size() < size && pods.hasNext()) {
        part.add(DataLimits.USUAL.cut(pods.next()));
      }
      send(SnapshotEvents.part(now, asOf, offsets, ++number, !pods.hasNext(), part));
    } while (pods.hasNext());
  }

  private void send(Event event) throws EventSink.Unavailable, InterruptedException {
    String body = event.toJson(source);
    EventSink.await(sink.send(event.key(), body));
    listener.sent(body, event.type() == EventType.STREAM_GAP);
  }
}
