package io.gpuusher.events.model;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.format.json.Json;
import java.time.Instant;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Builds and reads {@code stream.gap} events. */
public final class GapEvents {
  /** The Kafka key of events about the stream itself. */
  public static final String KEY = "stream";

  private GapEvents() {}

  /** Creates a gap event. If the gap's start is unknown, {@code from} is {@link Instant#EPOCH}. */
  public static Event event(GapCause cause, Instant from, Instant to) {
    ObjectNode data =
        Json.object()
            .put("from", from.equals(Instant.EPOCH) ? null : earlier(from, to).toString())
            .put("to", to.toString())
            .put("cause", cause.code())
            .put("message", cause.message());
    String id = Event.id(KEY, EventType.STREAM_GAP, cause.code() + ":" + to.toEpochMilli());
    return new Event(EventType.STREAM_GAP, id, KEY, KEY, to, false, data);
  }

  public static String causeOf(String gap) {
    return JsonTrees.parse(gap).path("data").path("cause").asString("");
  }

  /**
   * Shortens the gap that a replica recorded for its own downtime, by leaving out the time in which
   * another replica was still publishing. Gaps of other causes are returned unchanged.
   */
  public static String narrow(String gap, Instant othersWatchedUntil) {
    JsonNode event = JsonTrees.parse(gap);
    ObjectNode data = (ObjectNode) event.path("data");
    String cause = data.path("cause").asString("");
    boolean atStartup =
        cause.equals(GapCause.NOT_RUNNING.code()) || cause.equals(GapCause.STORE_LOST.code());
    Instant from = requireNonNullElse(JsonTrees.instantOrNull(data.path("from")), Instant.EPOCH);
    if (!atStartup || !othersWatchedUntil.isAfter(from)) {
      return gap;
    }
    Instant to = Instant.parse(data.path("to").asString());
    data.put("from", earlier(othersWatchedUntil, to).toString());
    return JsonTrees.write(event);
  }

  private static Instant earlier(Instant a, Instant b) {
    return a.isBefore(b) ? a : b;
  }
}
