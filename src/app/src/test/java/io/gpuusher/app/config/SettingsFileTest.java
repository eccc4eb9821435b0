package io.gpuusher.app.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuusher.app.Manual;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.admission.Routing;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.yaml.Documents;
import io.gpuusher.http.Endpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsFileTest {
  /** The image is often given by {@code --set}, so a values file may hold very little. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "extraEnv: [{name: HTTPS_PROXY, value: 'http://proxy:3128'}]",
        "registryCredentialsSecret: pull",
        "resources: {limits: {memory: 1Gi}}"
      })
  void aCommandRecognisesAValuesFileWithOneValue(String values, @TempDir Path folder)
      throws IOException {
    Path file = Files.writeString(folder.resolve("values.yaml"), values);

    assertThat(
            SettingsFile.readForCommand(file, () -> "")
                .admissionSettings()
                .routing()
                .schedulerName())
        .isEqualTo("gpu-usher");
  }

  @Test
  void anEmptyFileHasTheDefaults() {
    Settings settings = SettingsFile.parse("# nothing\n", false);

    assertThat(
            Stream.of(
                    settings.webhook(),
                    settings.extender().endpoint(),
                    settings.ops(),
                    settings.console().endpoint())
                .map(Endpoint::toString))
        .containsExactly("0.0.0.0:8443", "127.0.0.1:8888", "0.0.0.0:8080", "127.0.0.1:8081");
    assertThat(settings.admissionSettings()).isEqualTo(AdmissionSettings.DEFAULT);
    assertThat(settings.resolver()).isEqualTo(NeedsResolver.DEFAULT);
    assertThat(settings.resources()).isEqualTo(GpuResources.DEFAULT);
  }

  @Test
  void readsRulesWithUnquotedNumbersAsTheyWereTyped() {
    Settings settings =
        SettingsFile.parse(
            """
        runtimeClass: ""
        tolerations: []
        hideGpusFromSidecars: no
        unlabelledNodes: Refuse
        images:
          rules: [{match: "ollama/*", needs: {min-cuda: 12.10, min-driver: 550.120}}]
        nodes:
          catalogue: [{model: X900, computeCapability: 13.0, memory: 288G, labels: {vendor.test/gpu: x900}}]
          rules: [{selector: {rack: 010}, facts: {model: RTX 2080 Ti, driver: 565.70}}]
        """,
            false);

    assertThat(settings.admissionSettings())
        .isEqualTo(new AdmissionSettings("", List.of(), Routing.to(""), false, true));
    assertThat(
            settings
                .resolver()
                .resolve(Fixtures.pod("p").image("ollama/ollama").build(), null)
                .needs()
                .all())
        .extracting(Need::value)
        .containsExactlyInAnyOrder("5.0+PTX", "12.10", "550.120", "22G");
    assertThat(
            settings
                .nodeReader()
                .read(Fixtures.node("n").label("rack", "010").object())
                .facts()
                .driver())
        .hasToString("565.70");
    assertThat(
            settings
                .nodeReader()
                .read(Fixtures.node("n").label("vendor.test/gpu", "x900").object())
                .facts()
                .capabilities())
        .containsExactly(new Capability(13, 0));
  }

  @Test
  void reportsEveryMistakeAtOnceWithItsLine() {
    String file =
        """
        webhook: {port: 99999}
        mode: enforec
        runtimeclass: nvidia
        schedulerName: My Scheduler
        resources: nvidia.com/gpu
        tolerations: [{operator: Exists}]
        ops: 8080
        images:
          rules: [{match: a, needs: {min-cuda: new}}]
        nodes:
          rules: [{facts: {model: RTX 2008 Ti}}]
        mode: warn2
        """;

    assertThatThrownBy(() -> SettingsFile.parse(file, true))
        .isInstanceOf(BadInput.class)
        .hasMessageStartingWith("11 mistakes:")
        .hasMessageContainingAll(
            "line 12: \"mode\" is already on line 2",
            "line 1: webhook.port: \"99999\": expected a whole number from 0 to 65535",
            "line 1: webhook.certFile: is missing",
            "line 12: mode: \"warn2\": expected one of enforce, warn, audit; did you mean warn?",
            "line 3: runtimeclass: unknown key; did you mean runtimeClass?",
            "line 4: schedulerName: \"My Scheduler\"",
            "line 5: resources: expected a list",
            "line 6: tolerations[0].key: expected a taint's key",
            "line 7: ops: expected an object",
            "line 9: images.rules[0].needs: min-cuda: \"new\"",
            "line 11: nodes.rules[0].facts.model: \"RTX 2008 Ti\" is not in the catalogue");
  }

  @Test
  void theManualHasEverySettingAndNoOther() {
    Section root =
        Section.root(
            Documents.parse(
                    "{tolerations: [], images: {rules: [{}]}, models: {rules: [{}]}, nodes: {rules: [{}], catalogue: [{}]}}")
                .get(0)
                .root(),
            false);
    SettingsFile.read(root);

    assertThat(Manual.firstCells("reference/settings.md"))
        .containsExactlyInAnyOrderElementsOf(
            root.keysAsked().map(key -> key.replace("[0]", "[]")).toList());
  }

  @Test
  void refusesCurlyQuotesAroundAValue() {
    assertThatThrownBy(
            () ->
                SettingsFile.parse(
                    "images:\n  rules:\n    - {match: \u201capp:*\u201d, needs: {min-driver: 550}}",
                    false))
        .hasMessageStartingWith("line 3: images.rules[0].match: starts or ends with a curly quote");
  }

  @Test
  void namesWhatIsWrongWithTheFilesAndTheHubOfLookUps(@TempDir Path folder) throws IOException {
    Path text = Files.writeString(folder.resolve("text"), "token: hunter2");
    String file =
        """
        images: {caFile: %s}
        models: {hub: "https://me:hunter2@hub.test", tokenFile: %s}
        """
            .formatted(text, text);

    assertThatThrownBy(() -> SettingsFile.parse(file, false))
        .hasMessageContainingAll(
            "images.caFile: " + text + ": expected certificates in PEM",
            "models.hub: expected an address",
            "models.tokenFile: " + text + ": expected a token and nothing else")
        .hasMessageNotContaining("hunter2");
  }
}
