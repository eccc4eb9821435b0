package io.gpuusher.app.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.LoggingEvent;
import io.gpuusher.format.json.Json;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.slf4j.event.KeyValuePair;

class JsonLinesTest {
  @Test
  void noTextCanStartALineOrReplaceAField() {
    String forged = "x\"}\n{\"level\":\"ERROR\"}\033[2J" + (char) 0x2028;
    LoggingEvent event =
        new LoggingEvent(
            "",
            new LoggerContext().getLogger("a"),
            Level.INFO,
            forged,
            new IllegalStateException(forged),
            null);
    event.setKeyValuePairs(
        List.of(
            new KeyValuePair("pod", forged),
            new KeyValuePair("level", "ERROR"),
            new KeyValuePair("gpus", 2)));

    String line = new String(new JsonLines().encode(event), UTF_8);

    assertThat(line).matches("[ -~]+\n");
    assertThat(Json.read(line).get("pod").text()).isEqualTo(forged);
    assertThat(Json.read(line).get("level").text()).isEqualTo("INFO");
    assertThat(Json.read(line).get("gpus").integer(0)).isEqualTo(2);
  }
}
