package io.gpuusher.e2e.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Memory on a real control plane: what the webhook reads, and where the scheduler then binds. */
class MemoryIT {
  private static final String CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
  private static Stage stage;

  @BeforeAll
  static void start() {
    stage = Stage.start("");
    stage
        .api()
        .create(
            "/apis/node.k8s.io/v1/runtimeclasses",
            Api.yaml("{metadata: {name: nvidia}, handler: nvidia}"));
    stage.addNodes(
        NodeJson.t4("t4", 8),
        NodeJson.of("l40s", 8, "NVIDIA-L40S", "8.9", 46068),
        NodeJson.h100("h100", 8));
  }

  @AfterAll
  static void stop() {
    stage.close();
  }

  private static PodJson serving(String name, String container) {
    return PodJson.of(name, 1)
        .spec(
            "containers: [{name: main, image: vllm/vllm-openai:v0.8.5, resources: {limits: {nvidia.com/gpu: 1}}, "
                + container
                + "}]");
  }

  private static JsonNode configMap(String name, String data) {
    return Api.yaml("{metadata: {name: %s}, data: {%s}}".formatted(name, data));
  }

  @Test
  void unknownAndDoubtedPodsGetTheRoomiestGpuAndSmallOnesTheSmallest() {
    assertThat(stage.place(PodJson.of("trainer", 1).args("torchrun", "train.py")))
        .isEqualTo("h100");
    assertThat(
            stage.place(PodJson.of("nim", 1).image("nvcr.io/nim/meta/llama-3.1-70b-instruct:1.8")))
        .isEqualTo("h100");
    assertThat(stage.place(PodJson.of("media", 1).image("jellyfin/jellyfin").args("h264_nvenc")))
        .isEqualTo("t4");
  }

  @Test
  void aConfigMapCountsAsSoonAsItIsEdited() {
    String container = "args: [--model, $(MODEL)], envFrom: [{configMapRef: {name: model}}]";
    stage.api().create(CONFIG_MAPS, configMap("model", "MODEL: Qwen/Qwen3-32B"));
    assertThat(stage.place(serving("large", container))).isEqualTo("h100");

    stage
        .api()
        .send("PUT", CONFIG_MAPS + "/model", configMap("model", "MODEL: Qwen/Qwen3-8B"))
        .orThrow();
    assertThat(
            stage
                .dryRun(serving("small", container))
                .orThrow()
                .at("/metadata/annotations")
                .path(NeedsJson.ANNOTATION)
                .asString())
        .contains("settings in ConfigMap/model", "\"from\":\"configmap\"")
        .doesNotContain("Qwen");
  }

  @Test
  void theWebhookAndExplainReadAnEnginesConfigFile() throws IOException {
    stage
        .api()
        .create(
            CONFIG_MAPS, configMap("file", "c.yaml: 'model: meta-llama/Llama-3.3-70B-Instruct'"));
    PodJson pod =
        serving(
                "file",
                "args: [--config, /etc/c.yaml], volumeMounts: [{name: v, mountPath: /etc/c.yaml, subPath: c.yaml}]")
            .spec("volumes: [{name: v, configMap: {name: file}}]");
    Path file =
        Files.writeString(
            stage.sandbox().newFolder("pod").resolve("pod.json"), pod.json().toString());

    assertThat(stage.dryRun(pod).warnings())
        .anyMatch(it -> it.contains("likely to fail on every node"));
    assertThat(Stream.of("--no-lookups", "--ignore-doubts").map(option -> explain(file, option)))
        .containsExactly(1, 0);
  }

  private static int explain(Path file, String option) {
    return stage
        .usher()
        .command("explain", "-f", file, "--config", stage.usher().configFile(), option)
        .run(Duration.ofMinutes(1))
        .exitCode();
  }

  @Test
  void aConfigMapCannotWidenAGpuLimit() {
    stage.api().create(CONFIG_MAPS, configMap("wide", "NVIDIA_VISIBLE_DEVICES: all, OTHER: kept"));
    PodJson pod = serving("wide", "envFrom: [{configMapRef: {name: wide}}]");
    Wait.until(
        "pods get the class",
        () -> stage.dryRun(pod).orThrow().path("spec").has("runtimeClassName"));

    JsonNode container = stage.dryRun(pod).orThrow().at("/spec/containers/0");

    assertThat(container.path("envFrom")).isEmpty();
    assertThat(container.path("env").findValuesAsString("key")).containsExactly("OTHER");
  }
}
