package io.gpuusher.console;

import io.gpuusher.format.json.Json;
import io.vertx.core.buffer.Buffer;
import java.util.UUID;
import tools.jackson.databind.JsonNode;

/**
 * The body of a response, with its content type and the ETag by which the page avoids downloading
 * it again.
 */
record Payload(String type, Buffer body, String tag) {
  static Payload of(String type, byte[] bytes) {
    return new Payload(type, Buffer.buffer(bytes), "\"" + UUID.nameUUIDFromBytes(bytes) + "\"");
  }

  static Payload json(JsonNode value) {
    return of("application/json", Json.MAPPER.writeValueAsBytes(value));
  }
}
