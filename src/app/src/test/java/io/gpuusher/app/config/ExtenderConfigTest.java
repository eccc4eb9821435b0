package io.gpuusher.app.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuusher.core.scheduling.PlacementSettings;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.http.Endpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExtenderConfigTest {
  @TempDir Path folder;

  private ExtenderConfig read(String extender) throws IOException {
    Path pem = Files.writeString(folder.resolve("any.pem"), "");
    String yaml = "webhook: {certFile: PEM, keyFile: PEM}\nextender: {" + extender + "}";
    Path file =
        Files.writeString(folder.resolve("usher.yaml"), yaml.replace("PEM", pem.toString()));
    return SettingsFile.read(file, true).extender();
  }

  @Test
  void servesPlainHttpOnLoopbackByDefault() throws IOException {
    assertThat(read(""))
        .isEqualTo(
            new ExtenderConfig(new Endpoint("127.0.0.1", 8888), null, PlacementSettings.DEFAULT));
  }

  @Test
  void readsEverySetting() throws IOException {
    ExtenderConfig config =
        read(
            "address: 0.0.0.0, certFile: PEM, keyFile: PEM, clientCaFile: PEM, shortlist: 1,"
                + " alwaysPack: true, groupLevels: [example.com/rack, row], nominationMinNodes: 0,"
                + " maxWaitMillis: 4000");

    assertThat(config.tls().clientCaFile()).isEqualTo(folder.resolve("any.pem"));
    assertThat(config.placement())
        .isEqualTo(
            new PlacementSettings(
                1, true, List.of("example.com/rack", "row"), 0, Duration.ofSeconds(4)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "address: 0.0.0.0 | requires TLS with client certificates",
        "address: 0.0.0.0, certFile: PEM, keyFile: PEM | requires TLS with client certificates",
        "address: 0.0.0.0, clientCaFile: PEM | takes certFile and keyFile",
        "shortlist: -1 | extender.shortlist",
        "groupLevels: [rack=1] | is no label key"
      })
  void namesAMistake(String extender, String cause) {
    assertThatThrownBy(() -> read(extender))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining(cause);
  }
}
