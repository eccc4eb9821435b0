package io.gpuusher.events.model;

import io.gpuusher.format.json.Json;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Converts between JSON trees, their text, and values that may be null. */
public final class JsonTrees {
  private JsonTrees() {}

  public static JsonNode parse(String text) {
    return Json.MAPPER.readTree(text);
  }

  public static String write(JsonNode node) {
    return Json.MAPPER.writeValueAsString(node);
  }

  public static @Nullable String textOrNull(JsonNode node) {
    return node.isString() ? node.stringValue() : null;
  }

  public static @Nullable Instant instantOrNull(JsonNode node) {
    return node.isString() ? Instant.parse(node.stringValue()) : null;
  }

  public static @Nullable String text(@Nullable Object value) {
    return value == null ? null : value.toString();
  }
}
