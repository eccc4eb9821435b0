package io.gpuusher.events.model;

import io.gpuusher.format.json.Json;
import java.time.Instant;
import tools.jackson.databind.node.ObjectNode;

/**
 * One fact for the stream.
 *
 * @param key the Kafka key: events that share one stay in order
 * @param reconstructed true when it was found by comparing a list with what was known before
 */
public record Event(
    EventType type,
    String id,
    String key,
    String subject,
    Instant time,
    boolean reconstructed,
    ObjectNode data) {

  /** The same on every replica, so that consumers can drop repeats. */
  public static String id(String uid, EventType type) {
    return uid + ":" + type.wireName();
  }

  /** For a type that can happen to one object many times. */
  public static String id(String uid, EventType type, String version) {
    return id(uid, type) + ":" + version;
  }

  /** CloudEvents 1.0, structured JSON. */
  public String toJson(String source) {
    ObjectNode json =
        Json.object()
            .put("specversion", "1.0")
            .put("id", id)
            .put("source", source)
            .put("type", type.wireName())
            .put("subject", subject)
            .put("time", time.toString())
            .put("datacontenttype", "application/json");
    if (reconstructed) {
      json.put("reconstructed", true);
    }
    json.putObject("data")
        .setAll(type == EventType.STREAM_SNAPSHOT ? data : DataLimits.USUAL.cut(data))
        .put("reconstructed", reconstructed);
    return JsonTrees.write(json);
  }
}
