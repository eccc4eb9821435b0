package io.gpuusher.app.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.encoder.EncoderBase;
import io.gpuusher.format.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.KeyValuePair;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Encodes a log event as one line of ASCII JSON, so that text from a pod cannot forge a log line.
 */
final class JsonLines extends EncoderBase<ILoggingEvent> {
  private static final ObjectWriter WRITER =
      Json.MAPPER.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII);

  @Override
  public byte[] encode(ILoggingEvent event) {
    ObjectNode line =
        Json.object()
            .put("time", event.getInstant().toString())
            .put("level", event.getLevel().toString())
            .put("logger", event.getLoggerName())
            .put("message", event.getFormattedMessage());
    for (KeyValuePair pair :
        requireNonNullElse(event.getKeyValuePairs(), List.<KeyValuePair>of())) {
      line.putIfAbsent(pair.key, value(pair.value));
    }
    if (event.getThrowableProxy() != null) {
      line.put("error", ThrowableProxyUtil.asString(event.getThrowableProxy()));
    }
    return (WRITER.writeValueAsString(line) + "\n").getBytes(UTF_8);
  }

  private static JsonNode value(@Nullable Object value) {
    if (value instanceof JsonNode json) {
      return json;
    }
    return value instanceof Number || value instanceof Boolean
        ? Json.MAPPER.valueToTree(value)
        : JsonNodeFactory.instance.stringNode(String.valueOf(value));
  }

  @Override
  public byte[] headerBytes() {
    return new byte[0];
  }

  @Override
  public byte[] footerBytes() {
    return new byte[0];
  }
}
