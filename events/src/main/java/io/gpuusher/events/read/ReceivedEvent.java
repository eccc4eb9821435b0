package io.gpuusher.events.read;

import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.JsonNode;

/** An event that was read from the topic. A missing field reads as empty. */
public record ReceivedEvent(JsonNode json) {
  /** Parses a record, and returns empty if it is not one of Usher's events. */
  public static Optional<ReceivedEvent> parse(String text) {
    try {
      JsonNode json = JsonTrees.parse(text);
      boolean ours =
          json.path("type").isString()
              && json.path("type").stringValue().startsWith("io.gpuusher.")
              && json.path("id").isString()
              && json.path("data").isObject();
      return ours ? Optional.of(new ReceivedEvent(json)) : Optional.empty();
    } catch (JacksonException e) {
      return Optional.empty();
    }
  }

  /**
   * Returns whether the event's {@code time} lies in the period. An event without a valid time
   * always does.
   */
  public boolean isWithin(Instant since, Instant until) {
    return time().map(time -> !time.isBefore(since) && time.isBefore(until)).orElse(true);
  }

  Optional<Instant> time() {
    try {
      return Optional.of(Instant.parse(text("/time")));
    } catch (DateTimeParseException e) {
      return Optional.empty();
    }
  }

  boolean is(EventType type) {
    return json.path("type").stringValue().equals(type.wireName());
  }

  boolean endsSnapshot() {
    return is(EventType.STREAM_SNAPSHOT) && data().path("last").asBoolean(false);
  }

  String source() {
    return json.path("source").asString("");
  }

  JsonNode data() {
    return json.path("data");
  }

  /** Returns the data of each pod of a snapshot or, for any other event, the event's own data. */
  Stream<JsonNode> pods() {
    return is(EventType.STREAM_SNAPSHOT) ? data().path("pods").valueStream() : Stream.of(data());
  }

  /** Returns a key for dropping duplicates. CloudEvents are the same if both source and ID are. */
  String identity() {
    return source() + " " + text("/id");
  }

  String text(String pointer) {
    JsonNode value = json.at(pointer);
    return value.isValueNode() && !value.isNull() ? value.asString() : "";
  }

  /**
   * Returns the event as one line of ASCII, so that it cannot contain terminal control characters.
   */
  public String toJson() {
    return Json.MAPPER.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII).writeValueAsString(json);
  }
}
