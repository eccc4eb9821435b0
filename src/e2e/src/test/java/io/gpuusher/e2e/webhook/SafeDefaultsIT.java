package io.gpuusher.e2e.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.Http;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Schedulers;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.CertifiedKey;
import io.gpuusher.sandbox.Loopback;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What the webhook must not open, show or break, through the real API server and scheduler. */
class SafeDefaultsIT {
  private static final String VISIBLE = "NVIDIA_VISIBLE_DEVICES";
  private static Stage stage;
  private static Api api;

  @BeforeAll
  static void start() {
    stage = Stage.start("");
    api = stage.api();
  }

  @AfterAll
  static void stop() {
    stage.close();
  }

  @AfterEach
  void clear() {
    stage.clear();
  }

  private static NodeJson tainted(String name, String key, String value) {
    NodeJson node = NodeJson.t4(name, 1);
    ((ObjectNode) node.json().at("/spec/taints/0")).put("key", key).put("value", value);
    return node;
  }

  /** Returns once the webhook knows the class as it is now. */
  private static void runtimeClass(String pool) {
    api.send("DELETE", Api.RUNTIME_CLASSES + "/nvidia", null);
    await()
        .until(
            () ->
                stage.dryRun(PodJson.of("p", 1)).status() == 201
                    && classOf(stage.dryRun(PodJson.of("p", 1)).body()).isEmpty());
    api.create(
        Api.RUNTIME_CLASSES,
        Api.yaml(
            "{metadata: {name: nvidia}, handler: nvidia, scheduling: {nodeSelector: {%s}}}"
                .formatted(pool.isEmpty() ? "" : "pool: " + pool)));
    await().until(() -> classOf(stage.dryRun(PodJson.of("p", 1)).body()).equals("nvidia"));
  }

  private static String classOf(JsonNode pod) {
    return pod.at("/spec/runtimeClassName").asString("");
  }

  private static List<String> visibleDevices(JsonNode containers) {
    return containers
        .valueStream()
        .map(
            container ->
                container.path("name").asString()
                    + "="
                    + container
                        .path("env")
                        .valueStream()
                        .filter(it -> it.path("name").asString().equals(VISIBLE))
                        .map(it -> it.path("value").asString("?"))
                        .collect(joining(",")))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"enforce", "warn"})
  void aReservedNodeStaysClosedAndDoctorSaysHowToOpenIt(String mode) {
    stage.addNodes(
        tainted("gke", "nvidia.com/gpu", "present"),
        tainted("aks", "sku", "gpu"),
        tainted("bare", "nvidia.com/gpu", ""),
        tainted("reserved", "nvidia.com/gpu", "reserved-for-research"));

    assertThat(
            IntStream.range(0, 4)
                .mapToObj(at -> stage.place(PodJson.of("p" + at, 1).needs("mode", mode))))
        .containsExactlyInAnyOrder("gke", "aks", "bare", "");
    await()
        .untilAsserted(
            () ->
                assertThat(stage.usher().get("console", "/api/doctor").body())
                    .contains(
                        "TaintNotTolerated",
                        "set tolerations: [{",
                        "\"subjects\":[{\"name\":\"reserved\",\"kind\":\"node\"}]"));
  }

  @Test
  void noContainerSeesMoreGpusThanItWasAllocated() {
    runtimeClass("");
    PodJson pod =
        PodJson.of("p", 1)
            .spec(
                """
        containers:
          - {name: main, image: a, env: [{name: %1$s, value: all}, {name: KEPT}], resources: {limits: {nvidia.com/gpu: 1}}}
          - {name: from, image: a, envFrom: [{configMapRef: {name: settings}}]}
          - {name: own, image: a, env: [{name: %1$s, valueFrom: {configMapKeyRef: {name: a, key: b}}}]}
        """
                    .formatted(VISIBLE));

    JsonNode containers = stage.dryRun(pod).orThrow().at("/spec/containers");

    assertThat(visibleDevices(containers)).containsExactly("main=", "from=void", "own=void");
    assertThat(containers.at("/0/env/0/name").asString()).isEqualTo("KEPT");
    assertThat(
            visibleDevices(
                stage
                    .dryRun(pod.spec("runtimeClassName: nvidia"))
                    .orThrow()
                    .at("/spec/containers")))
        .containsExactly("main=all", "from=", "own=?");
  }

  @Test
  void norDoesASidecarThatALaterWebhookInjects() {
    runtimeClass("");
    String patch =
        Base64.getEncoder()
            .encodeToString(
                "[{\"op\":\"add\",\"path\":\"/spec/containers/-\",\"value\":{\"name\":\"mesh\",\"image\":\"a\"}}]"
                    .getBytes(UTF_8));
    Vertx vertx = Vertx.vertx();
    try {
      CertifiedKey key = stage.usher().certificate();
      int port =
          vertx
              .createHttpServer(Http.serving(key))
              .requestHandler(
                  request ->
                      request
                          .body()
                          .onSuccess(
                              body ->
                                  request
                                      .response()
                                      .putHeader("Content-Type", "application/json")
                                      .end(
                                          """
              {"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%s,"allowed":true,"patchType":"JSONPatch","patch":"%s"}}"""
                                              .formatted(
                                                  Json.MAPPER
                                                      .readTree(body.getBytes())
                                                      .at("/request/uid"),
                                                  patch))))
              .listen(0, Loopback.HOST)
              .await()
              .actualPort();
      api.create(
          Stage.WEBHOOK,
          Api.yaml(
              """
          metadata: {name: z-mesh}
          webhooks:
            - name: inject.mesh.test
              admissionReviewVersions: [v1]
              sideEffects: None
              clientConfig: {url: "https://%s:%d/", caBundle: "%s"}
              rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
              objectSelector: {matchLabels: {mesh: inject}}
          """
                  .formatted(Loopback.HOST, port, stage.sandbox().authority().caBundle())));

      await()
          .untilAsserted(
              () ->
                  assertThat(
                          visibleDevices(
                              stage
                                  .dryRun(PodJson.of("p", 1).label("mesh", "inject"))
                                  .orThrow()
                                  .at("/spec/containers")))
                      .containsExactly("main=", "mesh=void"));
    } finally {
      vertx.close().await();
    }
  }

  @Test
  void norDoesAContainerOfKubectlDebug() {
    runtimeClass("");
    stage.submit(PodJson.of("p", 1));

    for (String name : List.of("first", "second")) {
      stage
          .plane()
          .kubectl(
              "debug",
              "p",
              "--image=a",
              "--container=" + name,
              "--env=" + VISIBLE + "=all",
              "--profile=restricted")
          .run(Duration.ofMinutes(1))
          .orThrow();
    }

    assertThat(visibleDevices(api.get(Api.PODS + "/p").at("/spec/ephemeralContainers")))
        .containsExactlyInAnyOrder("first=void", "second=void");
  }

  @Test
  void aClassIsGivenOnlyWhereItsSelectorLeavesThePodANode() {
    runtimeClass("old");
    stage.addNodes(
        NodeJson.t4("old", 4).label("pool", "old"), NodeJson.a100("new", 4).label("pool", "new"));

    assertThat(
            Stream.of(
                    PodJson.of("plain", 1),
                    PodJson.of("selects", 1).spec("nodeSelector: {pool: new}"),
                    PodJson.of("needs", 1).needs("features", "bf16"))
                .map(stage::submit))
        .map(pod -> classOf(pod) + " on " + stage.outcome(pod.at("/metadata/name").asString()))
        .containsExactly("nvidia on old", " on new", " on new");
  }

  @Test
  void aPodAtTheAnnotationLimitIsAdmittedAndJudged() {
    stage.addNodes(NodeJson.t4("t4", 1), NodeJson.a100("a100", 1));
    PodJson pod =
        PodJson.of("p", 1)
            .args("--dtype", "bfloat16")
            .annotation("large", "é".repeat((128 << 10) - 10));

    assertThat(stage.place(pod)).isEqualTo("a100");
    Wait.until(
        "Usher sees the pod", () -> stage.usher().metric("usher_pods", "state=\"placed\"") == 1);
    assertThat(stage.usher().metric("usher_pods_unmutated")).isZero();
  }

  @Test
  void aModelGoesWhereItsWeightsFitThoughPackingPrefersTheSmallCard() {
    stage.addNodes(NodeJson.of("l4", 1, "NVIDIA-L4", "8.9", 23034), NodeJson.h100("h100", 8));
    Function<String, PodJson> serving =
        model ->
            PodJson.of(model.toLowerCase(Locale.ROOT), 1)
                .image("vllm/vllm-openai:v0.8.5")
                .args("--model", "Qwen/" + model);

    assertThat(Stream.of("Qwen3-32B", "Qwen3-4B").map(serving).map(stage::place))
        .containsExactly("h100", "l4");
  }

  @Test
  void aVideoJobGetsAnEncoderAndItsLibrary() {
    stage.addNodes(NodeJson.a100("a100", 1), NodeJson.t4("t4", 4));

    JsonNode pod =
        stage.submit(
            PodJson.of("p", 1)
                .args("-c:v", "h264_nvenc")
                .env("NVIDIA_DRIVER_CAPABILITIES", "compute"));

    assertThat(pod.at("/spec/containers/0/env").findValuesAsString("value"))
        .containsExactly("compute,video");
    assertThat(stage.outcome("p")).isEqualTo("t4");
  }

  @Test
  void twoPodsThatArriveTogetherNeverShareACardThatHoldsOnlyOne() {
    stage.addNodes(
        NodeJson.t4("shared", 4)
            .label("nvidia.com/gpu.count", 1)
            .label("nvidia.com/gpu.replicas", 4));

    api.createAll(
        Api.PODS,
        Stream.of("a", "b")
            .map(name -> PodJson.of(name, 1).needs("min-gpu-memory", "10G").json())
            .toList());

    assertThat(Stream.of("a", "b").map(stage::outcome)).containsExactlyInAnyOrder("shared", "");
    api.delete(Api.PODS + (stage.outcome("a").isEmpty() ? "/b" : "/a"));
    Wait.until(
        "the other has the card", () -> Stage.nodeOf(api.list(Api.PODS).get(0)).equals("shared"));
  }

  @Test
  void withoutAnExtenderADoubtIsAPreference() {
    stage.plane().startScheduler(Schedulers.stock("other"));
    stage.addNodes(
        NodeJson.of("v100", 8, "Tesla-V100-SXM2-16GB", "7.0", 16384), NodeJson.t4("t4", 4));

    assertThat(
            IntStream.range(0, 5)
                .mapToObj(at -> stage.place(PodJson.of("p" + at, 1).spec("schedulerName: other"))))
        .containsExactly("t4", "t4", "t4", "t4", "v100");
  }
}
