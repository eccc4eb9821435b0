package io.gpuusher.webhook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fabric8.zjsonpatch.JsonPatch;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.RuntimeClass;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import io.gpuusher.http.Endpoint;
import io.gpuusher.http.Listener;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Vertx;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

class WebhookTest {
  private static final String POD =
      """
      metadata:
        generateName: p-
        annotations: {gpu-usher.io/features: fp8, status.gpu-usher.io/needs: forged}
      spec:
        futureField: {a: 1}
        initContainers: [{name: log, restartPolicy: Always}]
        containers:
          - {name: main, resources: {limits: {nvidia.com/gpu: "1"}}}
          - {name: proxy, env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms: [{futureTerm: kept, matchFields: [{key: metadata.name, operator: NotIn, values: [a]}]}, {}]
      """;

  private static final Vertx VERTX = Vertx.vertx();
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final SimpleMeterRegistry meters = new SimpleMeterRegistry();
  private volatile Fleet fleet =
      Fixtures.fleet(
          ClusterFacts.NONE.withRuntimeClass("nvidia", RuntimeClass.of("nvidia")),
          List.of(
              Fixtures.node("a").a100().driver("525.60.13").build(),
              Fixtures.node("b").h100().build()));
  private volatile BiFunction<Pod, Fleet, Decision> admission =
      new Admission(AdmissionSettings.DEFAULT, NeedsResolver.DEFAULT, Catalogue.BUILT_IN)::decide;

  private volatile CompletableFuture<Void> lookUp = CompletableFuture.completedFuture(null);
  private String timeout = "5s";
  private int port;

  @BeforeEach
  void listen() {
    Webhook webhook =
        new Webhook(
            new Reviewer(
                Decoders.defaults().pods(),
                (pod, view) -> admission.apply(pod, view),
                pod -> true,
                () -> Optional.ofNullable(fleet),
                (pod, view) -> lookUp,
                (namespace, question) ->
                    CompletableFuture.completedFuture(namespace + " asks " + question)),
            meters);
    port =
        Listener.start(
                VERTX,
                "webhook",
                new Endpoint("127.0.0.1", 0),
                null,
                2,
                () -> webhook.routes(VERTX))
            .await()
            .port();
  }

  @AfterAll
  static void close() {
    VERTX.close().await();
  }

  private static JsonNode yaml(String text) {
    return Documents.parse(text).get(0).root().node();
  }

  private static String review(JsonNode pod) {
    return "{\"request\":{\"uid\":\"u1\",\"kind\":{\"kind\":\"Pod\"},\"operation\":\"CREATE\",\"namespace\":\"default\",\"object\":"
        + pod
        + "}}";
  }

  private HttpResponse<String> post(String body) {
    return HTTP.sendAsync(
            HttpRequest.newBuilder(
                    URI.create("http://127.0.0.1:" + port + "/mutate?timeout=" + timeout))
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .build(),
            HttpResponse.BodyHandlers.ofString())
        .join();
  }

  private JsonNode respond(String review) {
    JsonNode answer = Json.MAPPER.readTree(post(review).body());
    assertThat(answer.path("kind").asString()).isEqualTo("AdmissionReview");
    assertThat(answer.at("/response/uid").asString()).isEqualTo("u1");
    return answer.path("response");
  }

  private JsonNode patched(JsonNode pod) {
    return JsonPatch.apply(
        Json.MAPPER.readTree(
            Base64.getDecoder().decode(respond(review(pod)).path("patch").asString())),
        pod);
  }

  @Test
  void patchesOnlyItsOwnPathsAndNothingOnASecondPass() {
    JsonNode pod = patched(yaml(POD));

    JsonNode terms = pod.findPath("nodeSelectorTerms");
    assertThat(
            terms
                .valueStream()
                .map(
                    term ->
                        term.path("futureTerm").asString("")
                            + term.path("matchFields").size()
                            + term.has("matchExpressions")))
        .containsExactly("kept1true", "0false", "kept1true");
    assertThat(pod.at("/spec/futureField")).isEqualTo(yaml("a: 1"));
    assertThat(pod.at("/spec/runtimeClassName").asString()).isEqualTo("nvidia");
    assertThat(pod.at("/spec/containers/0").has("env")).isFalse();
    assertThat(pod.at("/spec/containers/1/env/0").has("valueFrom")).isTrue();
    assertThat(List.of(pod.at("/spec/containers/1/env/1"), pod.at("/spec/initContainers/0/env/0")))
        .containsOnly(yaml("{name: NVIDIA_VISIBLE_DEVICES, value: void}"));
    assertThat(pod.at("/metadata/annotations").path(NeedsJson.ANNOTATION).asString())
        .contains("\"value\":\"fp8\"");
    assertThat(respond(review(pod))).isEqualTo(yaml("{allowed: true, uid: u1}"));
  }

  @Test
  void createsParentsThatAreMissingOrNull() {
    JsonNode pod =
        patched(
            yaml(
                "spec: {affinity: null, tolerations: null, containers: [{image: a.test/b:cu124, resources: {limits: {nvidia.com/gpu: 1}}}]}"));

    assertThat(pod.at("/spec/tolerations"))
        .contains(
            yaml("{key: nvidia.com/gpu, operator: Equal, value: present, effect: NoSchedule}"));
    assertThat(pod.findPath("nodeSelectorTerms")).hasSize(1);
  }

  @Test
  void leavesUpdatesAndOtherKindsAlone() {
    assertThat(
            Stream.of(
                    review(yaml(POD)).replace("CREATE", "UPDATE"),
                    review(yaml(POD)).replace("\"Pod\"", "\"Binding\""))
                .map(this::respond))
        .containsOnly(yaml("{allowed: true, uid: u1}"));
  }

  @Test
  void onlyADryRunCanAskAQuestion() {
    String review =
        review(
            yaml(
                POD.replace(
                    "status.gpu-usher.io/needs: forged", "explain.gpu-usher.io/question: why")));

    assertThat(respond(review).path("allowed").asBoolean()).isTrue();
    assertThat(
            respond(review.replace("\"uid\"", "\"dryRun\":true,\"uid\""))
                .at("/status/message")
                .asString())
        .endsWith("default asks why");
  }

  @Test
  void anUpdateOfKueuesJobGetsNothingNew() {
    ObjectNode job = (ObjectNode) yaml("metadata: {labels: {kueue.x-k8s.io/queue-name: q}}");
    job.putObject("spec").set("template", yaml(POD));
    String creation = review(job).replace("\"Pod\"", "\"Job\"");

    assertThat(
            Json.MAPPER
                .readTree(respond(creation).path("patch").binaryValue())
                .findValuesAsString("path"))
        .contains("/spec/template/spec/tolerations");
    assertThat(respond(creation.replace("\"CREATE\"", "\"UPDATE\",\"oldObject\":" + job)))
        .isEqualTo(yaml("{allowed: true, uid: u1}"));
  }

  @Test
  void aBugOfOursAdmitsThePodUnchanged() {
    admission =
        (pod, view) -> {
          throw new IllegalStateException("a bug");
        };

    JsonNode response = respond(review(yaml(POD)));

    assertThat(response.path("allowed").asBoolean()).isTrue();
    assertThat(response.at("/warnings/0").asString()).contains("internal error");
    await().until(() -> meters.get("usher.admission").tag("outcome", "fault").timer().count() == 1);
    JsonNode labelled = yaml(POD);
    labelled.withObject("/metadata/labels").put("status.gpu-usher.io/reviewed", "true");
    assertThat(patched(yaml(POD)))
        .as("the chart's policy lets it in by the label")
        .isEqualTo(labelled);
  }

  @Test
  @Timeout(value = 20, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aLookUpThatOutlastsTheApiServersTimeoutIsNotWaitedFor() {
    lookUp = new CompletableFuture<>();
    timeout = "1s";

    assertThat(patched(yaml(POD)).at("/spec/runtimeClassName").asString()).isEqualTo("nvidia");
    assertThat(lookUp).as("it goes on for the next pod").isNotDone();
  }

  @Test
  void answersForNoGpuPodBeforeTheFirstSync() {
    fleet = null;

    assertThat(post(review(yaml(POD))).statusCode()).isEqualTo(503);
    assertThat(
            respond(review(yaml("spec: {containers: [{name: cpu}]}"))).path("allowed").asBoolean())
        .isTrue();
  }

  @Test
  void noDamageToAReviewIsAFaultOfOurs() {
    Random random = new Random(3);
    List<JsonNode> junk =
        yaml("[null, 1, -1.5, true, '', text, [], [null], [[1]], {}, {a: []}]")
            .valueStream()
            .toList();
    for (int i = 0; i < 300; i++) {
      JsonNode pod = yaml(POD);
      damage(pod, random, junk.get(random.nextInt(junk.size())));

      assertThat(post(review(pod)).statusCode()).as(pod.toString()).isIn(200, 400);
      assertThat(meters.get("usher.admission").tag("outcome", "fault").timer().count())
          .as(pod.toString())
          .isZero();
    }
  }

  private static void damage(JsonNode container, Random random, JsonNode junk) {
    int at = random.nextInt(container.size());
    JsonNode child = container.valueStream().toList().get(at);
    if (!child.isEmpty() && random.nextInt(6) > 0) {
      damage(child, random, junk);
    } else if (container instanceof ObjectNode object) {
      object.set(List.copyOf(object.propertyNames()).get(at), junk);
    } else {
      ((ArrayNode) container).set(at, junk);
    }
  }
}
