package io.gpuusher.events.model;

import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.Json;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Limits on the size of every string, list and map in an event's data. Pod authors control much of
 * that data, and an event that is too large for Kafka would be lost.
 */
public record DataLimits(int characters, int entries) {
  public static final DataLimits USUAL = new DataLimits(1024, 128);

  /** The limits for a second attempt, after Kafka has refused an event. */
  public static final DataLimits TIGHT = new DataLimits(128, 8);

  public ObjectNode cut(ObjectNode data) {
    return fields(data, data.size());
  }

  /** Applies the limits to the data of a whole event, given as JSON text. */
  public String cutEvent(String event) {
    ObjectNode json = (ObjectNode) JsonTrees.parse(event);
    return JsonTrees.write(json.set("data", cut((ObjectNode) json.get("data"))));
  }

  private JsonNode value(JsonNode value) {
    if (value instanceof ObjectNode object) {
      return fields(object, entries);
    }
    if (value.isArray()) {
      return Json.array().addAll(value.valueStream().limit(entries).map(this::value).toList());
    }
    return value.isString() && value.stringValue().length() > characters
        ? JsonNodeFactory.instance.stringNode(Text.plain(value.stringValue(), characters))
        : value;
  }

  private ObjectNode fields(ObjectNode object, int most) {
    ObjectNode kept = Json.object();
    for (Map.Entry<String, JsonNode> field : object.properties()) {
      if (kept.size() < most) {
        kept.set(field.getKey(), value(field.getValue()));
      }
    }
    return kept;
  }
}
