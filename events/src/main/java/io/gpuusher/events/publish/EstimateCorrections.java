package io.gpuusher.events.publish;

import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.GapEvents;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.events.outbox.OutboxRow;
import io.gpuusher.events.outbox.WatchMark;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/**
 * A replica that was down estimates when pods ended. This moves the estimate up to the last time at
 * which the publisher still saw the pod. Pure.
 */
final class EstimateCorrections {
  private static final String ESTIMATED = "\"estimated\":true";

  private EstimateCorrections() {}

  /** The text to send; empty for an event that is better left out. */
  static Optional<String> of(OutboxRow row, WatchMark published) {
    if (row.gap()) {
      return Optional.of(GapEvents.narrow(row.body(), published.watchedUntil()));
    }
    if (!row.body().contains(ESTIMATED) || row.owed()) {
      return Optional.of(row.body());
    }
    ObjectNode event = (ObjectNode) JsonTrees.parse(row.body());
    if (event.path("type").asString("").equals(EventType.POD_CANCELLED.wireName())) {
      // The publisher may have seen the pod placed.
      return published.pods() > row.before().pods() ? Optional.empty() : Optional.of(row.body());
    }
    // With a known end, only the pod's GPUs are estimated.
    return Optional.of(
        !event.path("data").has("endKnown") && published.watchedUntil().isBefore(row.recordedAt())
            ? releasedNoEarlier(event, published.watchedUntil())
            : row.body());
  }

  /**
   * Had the pod ended earlier, the publisher would have released it, and this would be a repeat.
   */
  private static String releasedNoEarlier(ObjectNode event, Instant time) {
    ObjectNode data = event.withObjectProperty("data");
    Instant end = time.truncatedTo(ChronoUnit.SECONDS);
    if (end.isAfter(Instant.parse(data.path("releasedAt").asString()))) {
      Duration held = Duration.between(Instant.parse(data.path("placedAt").asString()), end);
      event.put("time", end.toString());
      data.put("releasedAt", end.toString())
          .put("gpuSeconds", data.path("gpus").asLong() * held.toSeconds());
    }
    return JsonTrees.write(event);
  }
}
