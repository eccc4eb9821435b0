package io.gpuusher.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.reference.Reference;
import io.gpuusher.cluster.reference.ReferencedObjects;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.RuntimeClass;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Tests that a reply quotes no value of a ConfigMap or RayService. The webhook cannot tell who sent
 * a review, so the caller may have no right to read those objects.
 */
class ReferencedValuesTest {
  private static final String MARKER = "zqxj";
  private static final Vertx VERTX = Vertx.vertx();
  private static final Fleet FLEET =
      Fixtures.fleet(
          ClusterFacts.NONE.withRuntimeClass("nvidia", RuntimeClass.of("nvidia")),
          List.of(Fixtures.node("t4").t4().build()));
  private static final Admission ADMISSION =
      new Admission(AdmissionSettings.DEFAULT, NeedsResolver.DEFAULT, Catalogue.BUILT_IN);
  private static final String FROM_MAP = "envFrom: [{configMapRef: {name: m}}]";

  /** The values of the key V. The marker takes the place of each {@code @}. */
  private static final List<String> VALUES =
      List.of(
          "@",
          "@/@-70b",
          "/models/@-llama-3.3-70b-instruct",
          "fp8@",
          "x --model @-70b --dtype float8@",
          "true; vllm serve @-70b",
          "true; trl sft --model_name_or_path @-70b",
          "model: @-70b\ndtype: fp8@\n@: @");

  /** The ways in which a container can use V. A flag takes the place of each {@code @}. */
  private static final List<String> USES =
      List.of(
          "command: [vllm, serve, $(V)]",
          "command: [vllm, serve, '$(V)-70b']",
          "command: [vllm, serve, Qwen/Qwen3-32B, @, $(V)]",
          "command: [vllm, serve, /mnt/m, '@=$(V)-70b']",
          "command: [vllm, serve, --config, /etc/m/V]",
          "command: [sh, -c, $(V)]",
          "command: [sh, -c, 'vllm serve $V']",
          "command: [sh, -c, 'A=${V:-a}; python -m sglang.launch_server --model-path $A']",
          "command: [python, train.py, --dtype, 'fp8$(V)']",
          "command: [trl, sft, --model_name_or_path, '$(V)-8b']",
          "command: [llama-server, -m, '$(V)-70b-Q4_K_M.gguf']",
          "command: [text-generation-launcher], env: [{name: MODEL_ID, valueFrom: {configMapKeyRef: {name: m, key: V}}}]");

  private static final List<String> FLAGS =
      List.of(
          "--dtype",
          "--quantization",
          "--revision",
          "--served-model-name",
          "--max-model-len",
          "--kv-cache-dtype",
          "--tensor-parallel-size",
          "--hf-overrides",
          "--model");

  @AfterAll
  static void close() {
    VERTX.close().await();
  }

  @Test
  void noValueOfAConfigMapReachesTheReply() {
    var random = new Random(1);
    int withNeeds = 0;
    for (String use : USES) {
      for (String value : VALUES) {
        String container =
            use.replace("@", FLAGS.get(random.nextInt(FLAGS.size())))
                + ", volumeMounts: [{name: v, mountPath: /etc/m}], "
                + FROM_MAP;
        var objects = configMap(Map.of("V", value.replace("@", MARKER)));
        String reply =
            reply("Pod", pod("", container), objects)
                + reply(
                    "Deployment",
                    "{metadata: {name: d}, spec: {template: %s}}".formatted(pod("", container)),
                    objects);

        assertThat(reply).as("%s with %s", container, value).doesNotContain(MARKER);
        withNeeds += reply.contains("settings in ConfigMap/m") ? 1 : 0;
      }
    }
    assertThat(withNeeds).as("the cases in which the value gave a need").isGreaterThan(40);
  }

  @Test
  void theAuthorLearnsTheNeedAndWhichConfigMapGaveIt() {
    String reply =
        reply(
            "Pod",
            pod("", "command: [vllm, serve, $(V)], " + FROM_MAP),
            configMap(Map.of("V", "Qwen/Qwen3-32B")));

    assertThat(reply)
        .containsPattern(
            "likely needs \\S+ of GPU memory \\(weights and KV cache, by the settings in ConfigMap/m\\)")
        .doesNotContain("Qwen");
  }

  @Test
  void aModelInThePodItselfIsNamedIfTheConfigMapChangesNoFlag() {
    String container = "command: [vllm, serve, Qwen/Qwen3-32B, --port, $(V)], " + FROM_MAP;

    assertThat(reply("Pod", pod("", container), configMap(Map.of("V", MARKER))))
        .contains("Qwen3-32B")
        .doesNotContain("ConfigMap", MARKER);
  }

  @Test
  void noValueOfARayServiceReachesTheReply() {
    ObjectNode service = Json.object();
    service
        .putObject("spec")
        .put("serveConfigV2", "applications: [{args: {model: %s-70b}}]".formatted(MARKER));
    String worker = pod("ray.io/cluster: r-abcde, ray.io/serve: 'true'", "command: [ray, start]");

    assertThat(reply("Pod", worker, new ReferencedObjects(Map.of("RayService/r", service))))
        .contains("settings in RayService/r")
        .doesNotContain(MARKER);
  }

  @Test
  void aPrefixDoesNotListTheKeysOfAnUnrelatedConfigMap() {
    String container =
        "envFrom: [{prefix: NVIDIA_VISIBLE_, configMapRef: {name: m}}, {configMapRef: {name: m}}]";

    assertThat(reply("Pod", pod("", container), configMap(Map.of("DEVICES", "all", MARKER, ""))))
        .contains("{\"name\":\"NVIDIA_VISIBLE_DEVICES\",\"value\":\"void\"}")
        .doesNotContain(MARKER);
  }

  @Test
  void aConfigMapWithAPrefixIsFetchedIfItCouldSetTheVisibleDevices() {
    String container =
        "envFrom: [{prefix: NVIDIA_, configMapRef: {name: m}}, {prefix: APP_, configMapRef: {name: other}}]";
    Field json = Documents.parse(pod("", container)).get(0).root();

    assertThat(ReferencedObjects.referencesOf(Decoders.defaults().pods().decode(json), json.node()))
        .containsExactly(new Reference(Reference.Kind.CONFIG_MAP, "m"));
  }

  private static ReferencedObjects configMap(Map<String, String> data) {
    return new ReferencedObjects(
        Map.of("ConfigMap/m", Json.MAPPER.valueToTree(Map.of("data", data))));
  }

  private static String pod(String labels, String container) {
    return """
        {metadata: {name: p, labels: {%s}}, spec: {volumes: [{name: v, configMap: {name: m}}],
          containers: [{name: c, image: app, resources: {limits: {nvidia.com/gpu: 1}}, %s}]}}"""
        .formatted(labels, container);
  }

  /** Returns the whole response, followed by its decoded patch. */
  private static String reply(String kind, String object, ReferencedObjects objects) {
    var reviewer =
        new Reviewer(
            Decoders.defaults().pods(),
            ADMISSION::decide,
            pod -> true,
            () -> Optional.of(FLEET),
            (pod, fleet) -> CompletableFuture.completedFuture(null),
            (namespace, question) -> CompletableFuture.completedFuture(""),
            (namespace, references) -> CompletableFuture.completedFuture(objects));
    JsonNode review =
        Documents.parse(
                "request: {uid: u, namespace: team, kind: {kind: %s}, object: %s}"
                    .formatted(kind, object))
            .get(0)
            .root()
            .node();
    ReviewRequest request =
        ReviewRequest.decode(
            Json.MAPPER.writeValueAsBytes(review),
            System.nanoTime() + Duration.ofMinutes(1).toNanos());
    ReviewResponse reply = reviewer.reply(request, VERTX).await();

    assertThat(reply.outcome()).isNotEqualTo(ReviewResponse.Outcome.FAULT);
    ObjectNode response = reply.response();
    return response
        + (response.has("patch") ? new String(response.get("patch").binaryValue(), UTF_8) : "");
  }
}
