package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuusher.app.config.Settings;
import io.gpuusher.app.config.SettingsFile;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks that the commands derive the same settings from a values file as the chart does. */
class ChartValuesIT {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{replicas: 1}",
        "{scheduler: {mode: none}, runtimeClass: {name: ''}, config: {mode: warn, images: {rules: [{match: a, needs: {features: bf16}}]}}}",
        "{scheduler: {mode: external}, registryCredentialsSecret: pull, kafka: {bootstrapServers: 'k:1', topic: t}}",
        "{scheduler: {bundled: {name: other}}, config: {extender: {alwaysPack: false}}}"
      })
  void theSettingsAreThoseThatHelmRenders(String text) {
    Path values = Chart.write(folder.resolve("values.yaml"), text);
    String rendered =
        Chart.only("ConfigMap", Chart.objects("--values", values))
            .at("/data/usher.yaml")
            .asString();

    assertThat(whatCommandsRead(SettingsFile.readForCommand(values, () -> rendered)))
        .isEqualTo(whatCommandsRead(SettingsFile.installed("c", rendered)));
  }

  @Test
  void everyValueOfTheChartIsKnownAndNoOther() {
    Path misplaced = Chart.write(folder.resolve("values.yaml"), "replicas: 1\nmode: warn");

    assertThat(
            SettingsFile.readForCommand(Chart.FOLDER.resolve("values.yaml"), () -> "")
                .admissionSettings()
                .routing()
                .schedulerName())
        .isEqualTo("gpu-usher");
    assertThatThrownBy(() -> SettingsFile.readForCommand(misplaced, () -> ""))
        .hasMessageContaining("line 2: mode: is none of the chart's values");
  }

  @Test
  void aClusterCannotNameAFileOfTheUsers() {
    Path secret = Chart.write(folder.resolve("secret"), "token");
    Settings settings =
        SettingsFile.installed(
            "c",
            "{models: {hub: hub.test, tokenFile: '%s'}, events: {kafka: {bootstrap.servers: '${env:HOME}'}}}"
                .formatted(secret));

    assertThat(settings.hub().tokenFile()).isEmpty();
    assertThat(settings.events().settings().kafka().isOn()).isFalse();
  }

  private static List<Object> whatCommandsRead(Settings settings) {
    return List.of(
        settings.admissionSettings(),
        settings.resolver(),
        settings.resources(),
        settings.images().registries(),
        settings.images().serviceHasLogin(),
        settings.extender().placement(),
        settings.namespace(),
        settings.schedulerLease(),
        settings.events().settings().kafka().isOn(),
        settings.events().settings().topic());
  }
}
