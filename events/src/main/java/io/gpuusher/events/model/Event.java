package io.gpuusher.events.model;

import io.gpuusher.format.json.Json;
import java.time.Instant;
import tools.jackson.databind.node.ObjectNode;

/**
 * An event of the stream, before it is encoded as a CloudEvent.
 *
 * @param key the Kafka record key. Events with the same key are delivered in order
 * @param reconstructed whether the change was found by comparing a list with the earlier state, as
 *     opposed to being delivered by a watch
 */
public record Event(
    EventType type,
    String id,
    String key,
    String subject,
    Instant time,
    boolean reconstructed,
    ObjectNode data) {

  /**
   * Returns the ID of an event that happens once to an object. Every replica derives the same ID,
   * so that consumers can drop duplicates.
   */
  public static String id(String uid, EventType type) {
    return uid + ":" + type.wireName();
  }

  /** Returns the ID of an event that can happen to one object many times. */
  public static String id(String uid, EventType type, String version) {
    return id(uid, type) + ":" + version;
  }

  /** Returns whether the event rests on an estimate of when a pod ended, or of its GPUs. */
  public boolean isEstimated() {
    return data.path("estimated").asBoolean(false);
  }

  /** Encodes the event in the structured JSON mode of CloudEvents 1.0. */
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
