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
 * Improves an event just before it is sent, with what earlier publishers have seen.
 *
 * <p>A replica that was down estimates that a vanished pod ended when the replica last saw it. If
 * another replica was publishing for longer, this class moves the estimate up to the last time at
 * which that publisher still saw the pod. It shortens the replica's gap in the same way. This class
 * is pure.
 */
final class EstimateCorrections {

  private EstimateCorrections() {}

  /**
   * Returns the text to send, or empty if the event should be dropped.
   *
   * @param published the mark up to which earlier publishers have sent events
   */
  static Optional<String> of(OutboxRow row, WatchMark published) {
    if (row.gap()) {
      return Optional.of(GapEvents.narrow(row.body(), published.watchedUntil()));
    }
    if (!row.estimated() || row.owed()) {
      return Optional.of(row.body());
    }
    ObjectNode event = (ObjectNode) JsonTrees.parse(row.body());
    if (event.path("type").asString("").equals(EventType.POD_CANCELLED.wireName())) {
      // A publisher that got further may have seen the pod placed, and an estimated cancellation
      // would then be false.
      return published.pods() > row.before().pods() ? Optional.empty() : Optional.of(row.body());
    }
    // If the end is known, only the pod's GPUs were estimated, and the time must stay.
    return Optional.of(
        !event.path("data").has("endKnown") && published.watchedUntil().isBefore(row.recordedAt())
            ? releasedNoEarlier(event, published.watchedUntil())
            : row.body());
  }

  /**
   * Moves the release up to the given time. If the pod had ended earlier, the publisher would have
   * sent its release, and consumers would drop this event as a duplicate.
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
