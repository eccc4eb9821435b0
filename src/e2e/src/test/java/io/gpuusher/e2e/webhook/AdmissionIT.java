package io.gpuusher.e2e.webhook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.core.admission.affinity.AffinityCase;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Schedulers;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.ChildProcess;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What the webhook does to pods, through the real API server and scheduler. */
class AdmissionIT {
  private static Stage stage;
  private static Api api;

  @BeforeAll
  static void start() {
    stage = Stage.start("");
    api = stage.api();
    api.create(Api.DEFINITIONS, Api.definition("karpenter.sh", "NodePool", "nodepools"));
  }

  @AfterAll
  static void stop() {
    stage.close();
  }

  @AfterEach
  void clear() {
    stage.clear();
  }

  private static String classGiven() {
    return stage
        .dryRun(PodJson.of("p", 1))
        .body()
        .at("/spec/runtimeClassName")
        .asString("refused or none");
  }

  @Test
  void aPlainPodGetsClassTolerationAndATaintedNodeAndTheClassMayComeAndGo() {
    stage.addNodes(NodeJson.unlabelled("home", 3));
    assertThat(stage.submit(PodJson.of("before", 1)).path("spec").has("runtimeClassName"))
        .isFalse();
    assertThat(stage.outcome("before")).isEqualTo("home");

    api.create(Api.RUNTIME_CLASSES, Api.yaml("{metadata: {name: nvidia}, handler: nvidia}"));
    await().until(() -> classGiven().equals("nvidia"));
    JsonNode pod = stage.submit(PodJson.of("with", 1));
    assertThat(pod.at("/spec/runtimeClassName").asString()).isEqualTo("nvidia");
    assertThat(pod.at("/spec/tolerations"))
        .containsOnlyOnce(Api.yaml("{key: sku, operator: Equal, value: gpu, effect: NoSchedule}"));
    assertThat(stage.outcome("with")).isEqualTo("home");
    assertThat(stage.place(PodJson.of("cpu", 0).limit("nvidia.com/gpu", 0))).isEmpty();

    api.delete(Api.RUNTIME_CLASSES + "/nvidia");
    await()
        .until(
            () ->
                stage.dryRun(PodJson.of("p", 1)).status() == 201 && !classGiven().equals("nvidia"));
    assertThat(stage.place(PodJson.of("after", 1))).isEqualTo("home");
  }

  /** One pod more than there are nodes, so that every node that it may use gets one. */
  @ParameterizedTest(name = "{0}: {1}")
  @CsvSource({
    "features,bf16,8.0 8.6 8.9 9.0 10.0",
    "features,fp8,8.9 9.0 10.0",
    "cuda-archs,8.0,8.0 8.6 8.9",
    "cuda-archs,8.0+PTX,8.0 8.6 8.9 9.0 10.0"
  })
  void podsLandOnExactlyTheCapabilitiesThatRunThem(String key, String value, String expected) {
    stage.addNodes(
        NodeJson.t4("7.5", 1),
        NodeJson.a100("8.0", 1),
        NodeJson.of("8.6", 1, "NVIDIA-A10", "8.6", 23028),
        NodeJson.of("8.9", 1, "NVIDIA-L4", "8.9", 23034),
        NodeJson.h100("9.0", 1),
        NodeJson.of("10.0", 1, "NVIDIA-B200", "10.0", 183359));

    IntStream.range(0, 7).forEach(i -> stage.submit(PodJson.of("p" + i, 1).needs(key, value)));

    await()
        .untilAsserted(
            () ->
                assertThat(api.list(Api.PODS))
                    .allMatch(Stage::isDecided)
                    .map(Stage::nodeOf)
                    .filteredOn(node -> !node.isEmpty())
                    .containsExactlyInAnyOrder(expected.split(" ", -1)));
  }

  @ParameterizedTest(name = "extender on: {0}")
  @ValueSource(booleans = {true, false})
  void unannotatedPodsFillTheNewDriversAndLeaveTheOld(boolean extender) {
    String scheduler = extender ? "default-scheduler" : "stock";
    try (ChildProcess stock =
        extender ? null : stage.plane().startScheduler(Schedulers.stock(scheduler))) {
      stage.addNodes(
          IntStream.range(0, 200)
              .mapToObj(
                  i ->
                      i < 30
                          ? NodeJson.a100("old-" + i, 1).driver("525.147.05", "12.0")
                          : NodeJson.a100("new-" + i, 1).driver("535.104.05", "12.2"))
              .toList());

      api.createAll(
          Api.PODS,
          IntStream.range(0, 175)
              .mapToObj(
                  i ->
                      PodJson.of("p" + i, 1)
                          .image("nvidia/cuda:12.2.0-runtime-ubuntu22.04")
                          .spec("schedulerName: " + scheduler)
                          .json())
              .toList());

      await()
          .atMost(Duration.ofSeconds(60))
          .pollInterval(Duration.ofMillis(500))
          .untilAsserted(
              () ->
                  assertThat(api.list(Api.PODS))
                      .allMatch(Stage::isDecided)
                      .map(Stage::nodeOf)
                      .filteredOn(node -> !node.isEmpty())
                      .hasSize(170)
                      .allMatch(node -> node.startsWith("new-")));
    }
  }

  @Test
  void cloudNodesWithoutDiscoveryAreToldApartByAffinityAlone() {
    stage.addNodes(
        NodeJson.unlabelled("gke-t4", 1)
            .label("cloud.google.com/gke-accelerator", "nvidia-tesla-t4"),
        NodeJson.unlabelled("aks-v100", 1)
            .label("node.kubernetes.io/instance-type", "Standard_NC6s_v3"),
        NodeJson.unlabelled("eks-a100", 1).label("karpenter.k8s.aws/instance-gpu-name", "a100"));

    assertThat(stage.place(PodJson.of("first", 1).args("--dtype", "bfloat16")))
        .isEqualTo("eks-a100");
    assertThat(stage.place(PodJson.of("second", 1).args("--dtype", "bfloat16"))).isEmpty();
    assertThat(api.get(Api.PODS + "/second").at("/status/conditions/0/message").asString())
        .contains("2 node(s) didn't match Pod's node affinity");
  }

  @Test
  void onBareMetalTheAffinityIsSmall() {
    stage.addNodes(
        NodeJson.t4("t4", 1).driver("470.57.02", "11.4"),
        NodeJson.a100("a100", 1).driver("525.60.13", "12.0"),
        NodeJson.of("l4", 1, "NVIDIA-L4", "8.9", 23034).driver("570.26", "12.8"),
        NodeJson.h100("h100", 1).driver("570.26", "12.8"));
    PodJson pod =
        PodJson.of("p", 1)
            .needs("features", "fp8")
            .needs("min-cuda", "12.4")
            .needs("min-gpu-memory", "40G");

    assertThat(stage.submit(pod).at("/spec/affinity").toString()).hasSizeBetween(100, 1000);
    assertThat(stage.outcome("p")).isEqualTo("h100");
    PodJson unextended =
        PodJson.of("q", 1)
            .needs("features", "fp8")
            .needs("min-cuda", "12.4")
            .needs("min-gpu-memory", "80G")
            .spec("schedulerName: volcano");
    assertThat(stage.dryRun(unextended).orThrow().at("/spec/affinity").toString())
        .hasSizeBetween(100, 1500);
  }

  @Test
  void karpentersRandomLabelsDoNotMakeAnAwsNodeOneOfGke() {
    stage.addNodes(
        NodeJson.unlabelled("aws", 1)
            .label("karpenter.sh/nodepool", "gpu")
            .label("node.kubernetes.io/instance-type", "g5.xlarge")
            .label("cloud.google.com/gke-accelerator", "5577006791947779410"));

    assertThat(stage.submit(PodJson.of("p", 1).needs("features", "bf16")).toString())
        .contains("g4dn.xlarge")
        .doesNotContain("google", "Standard_");
    assertThat(stage.outcome("p")).isEqualTo("aws");
  }

  @Test
  void aPoolAtZeroIsNamedAndItsLabelsAreUsed() {
    String pools = "/apis/karpenter.sh/v1/nodepools";
    JsonNode pool =
        Api.yaml(
            """
            {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: gpu}, spec: {template: {spec: {
              requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [g4dn, g6e]}]}}}}""");
    await().until(() -> api.send("POST", pools, pool).status() == 201);
    PodJson pod = PodJson.of("p", 1).needs("features", "bf16");

    try {
      await()
          .atMost(Duration.ofSeconds(30))
          .until(() -> stage.dryRun(pod).warnings().toString().contains("from the pool gpu"));
      assertThat(stage.dryRun(pod).body().at("/spec/affinity").toString())
          .contains("g4dn.xlarge")
          .doesNotContain("nvidia.com/", "google", "Standard_");
    } finally {
      api.delete(pools + "/gpu");
      await().until(() -> !stage.dryRun(pod).warnings().toString().contains("pool"));
    }
  }

  @Test
  void ourAffinityNarrowsEachOfThePodsOwnTerms() {
    stage.addNodes(
        NodeJson.of("a-86", 1, "NVIDIA-A10", "8.6", 23028).label("zone", "a"),
        NodeJson.a100("a-80", 1).label("zone", "a"),
        NodeJson.h100("b-90", 1).label("zone", "b"),
        NodeJson.h100("c-90", 1).label("zone", "c"));
    String zones =
        """
        affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
          {matchExpressions: [{key: zone, operator: In, values: [a]}]}, {matchExpressions: [{key: zone, operator: In, values: [b]}]}, {}]}}}""";

    assertThat(
            IntStream.range(0, 3)
                .mapToObj(
                    i ->
                        stage.place(
                            PodJson.of("p" + i, 1)
                                .needs("min-compute-capability", "8.6")
                                .spec(zones))))
        .containsExactlyInAnyOrder("a-86", "b-90", "");
  }

  @Test
  void anyPatchedPodKeepsExactlyTheNodesThatItShouldAndASecondPassPatchesNothing() {
    for (long seed = 0; seed < 60; seed++) {
      AffinityCase random = AffinityCase.of(seed);
      PodJson pod = PodJson.of("p", random.gpus());
      random.annotations().forEach(pod::needs);
      random.env().forEach(pod::env);
      for (SelectorTerm own : random.own()) {
        ObjectNode term =
            pod.json()
                .withArray(
                    "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms")
                .addObject();
        term.set("matchExpressions", Json.MAPPER.valueToTree(own.expressions()));
        term.set("matchFields", Json.MAPPER.valueToTree(own.fields()));
      }

      JsonNode patched = stage.dryRun(pod).orThrow();

      random.check(Decoders.defaults().pods().decode(Field.root(patched)).spec().constraints());
      JsonNode second =
          Json.MAPPER
              .readTree(
                  stage
                      .usher()
                      .post(
                          "webhook",
                          "/mutate",
                          "{\"request\":{\"uid\":\"u\",\"object\":" + patched + "}}")
                      .body())
              .path("response");
      assertThat(second.path("allowed").asBoolean()).isTrue();
      assertThat(second.has("patch")).as("seed %d", seed).isFalse();
    }
  }

  @Test
  void aTypoIsDeniedWithItsFixAndAnEmptyFleetOnlyWarnedOf() {
    Api.Answer typo = stage.dryRun(PodJson.of("p", 1).needs("features", "bf61"));
    Api.Answer nowhere = stage.dryRun(PodJson.of("p", 1).needs("features", "bf16"));

    assertThat(typo.status()).isEqualTo(400);
    assertThat(typo.message()).contains("gpu-usher.io/features: \"bf61\"", "did you mean bf16?");
    assertThat(nowhere.status()).isEqualTo(201);
    assertThat(nowhere.warnings()).singleElement().asString().contains("no node fits today");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ''                                                       | the body is empty
      {"request":                                              | invalid JSON at line 1
      {} {}                                                    | more follows
      []                                                       | expected an object, found a list
      {}                                                       | request: is missing
      {"request":{"uid":"u"}}                                  | request.object: is missing
      {"request":{"uid":"u","object":{"spec":{"containers":1}}}} | request.object.spec.containers: expected a list
      """)
  void aBrokenReviewGetsA400WithItsCauseAndTheNextOneWorks(String body, String cause) {
    HttpResponse<String> answer = stage.usher().post("webhook", "/mutate", body);

    assertThat(answer.statusCode()).isEqualTo(400);
    assertThat(answer.body()).contains(cause);
    assertThat(
            stage
                .dryRun(PodJson.of("p", 1))
                .orThrow()
                .at("/metadata/annotations")
                .has(NeedsJson.ANNOTATION))
        .isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"/filter", "/prioritize", "/preempt"})
  void aBrokenCallToTheExtenderGetsA400WithItsCauseAndTheNextPodIsPlaced(String verb) {
    HttpResponse<String> broken = stage.usher().post("extender", verb, "{\"Pod\":{");
    HttpResponse<String> misshapen =
        stage.usher().post("extender", verb, "{\"Pod\":{\"spec\":[]}}");

    assertThat(List.of(broken.statusCode(), misshapen.statusCode())).containsOnly(400);
    assertThat(broken.body()).contains("invalid JSON");
    assertThat(misshapen.body()).contains("spec: expected an object");
    stage.addNodes(NodeJson.t4("t4", 1));
    assertThat(stage.place(PodJson.of("p", 1))).isEqualTo("t4");
  }

  @Test
  void oversizedAndOverdeepBodiesAreRefused() {
    assertThat(stage.usher().post("webhook", "/mutate", " ".repeat(9 << 20)).statusCode())
        .isEqualTo(413);
    assertThat(
            stage.usher().post("webhook", "/mutate", "{\"skipped\":" + "[".repeat(100_000)).body())
        .contains("nesting depth");
    assertThat(
            stage
                .usher()
                .post(
                    "webhook",
                    "/mutate",
                    "{\"request\":{\"object\":{\"spec\":{\"containers\":["
                        + "{},".repeat(2_500_000))
                .body())
        .contains("more than 100000 values");
  }

  @Test
  void aWaitingPodIsToldWhyOnceAndAgainWhenThatChanges() {
    stage.addNodes(
        NodeJson.a100("a", 1).driver("525.147.05", "12.0"),
        NodeJson.a100("b", 1).driver("525.60.13", "12.0"));
    String uid =
        stage
            .submit(PodJson.of("p", 1).image("nvidia/cuda:12.4.1-runtime"))
            .at("/metadata/uid")
            .asString();

    await()
        .untilAsserted(
            () ->
                assertThat(notices(uid, "GpuNeedsUnmet"))
                    .singleElement()
                    .asString()
                    .startsWith(
                        "The pod needs CUDA 12.4 (image nvidia/cuda:12.4.1-runtime); 2 nodes have driver 525, which supports 12.0"));
    stage.addNodes(NodeJson.a100("c", 1).driver("525.60.13", "12.0"));
    api.patch(Api.PODS + "/p", "metadata: {labels: {touched: again}}");
    await().during(Duration.ofMillis(1500)).until(() -> notices(uid, "GpuNeedsUnmet").size() == 1);

    stage.addNodes(NodeJson.a100("d", 1).driver("470.82.01", "11.4"));
    await()
        .during(Duration.ofMillis(1500))
        .untilAsserted(
            () ->
                assertThat(notices(uid, "GpuNeedsUnmet"))
                    .hasSize(2)
                    .anyMatch(notice -> notice.contains("1 node has driver 470")));
  }

  @Test
  void aPodThatSlippedPastIsToldSoAndStillHeldToItsNeeds() {
    stage.addNodes(NodeJson.t4("t4", 1).untainted());
    String uid =
        stage
            .submit(PodJson.of("p", 1).needs("features", "bf16").label(Stage.BYPASS_LABEL, "yes"))
            .at("/metadata/uid")
            .asString();

    assertThat(stage.outcome("p")).isEmpty();
    await()
        .until(
            () ->
                notices(uid, "GpuPodNotMutated").stream()
                    .anyMatch(notice -> notice.contains("1 node has compute capability 7.5")));
    assertThat(stage.usher().metric("usher_pods_unmutated")).isEqualTo(1);
  }

  private static List<String> notices(String uid, String reason) {
    return api
        .list("/api/v1/events?fieldSelector=involvedObject.uid=" + uid + ",reason=" + reason)
        .stream()
        .map(event -> event.path("message").asString())
        .toList();
  }
}
