package io.gpuusher.e2e.webhook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Usher;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.Loopback;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** One replica through its settings, its start, and an outage of the API server. */
class LifecycleIT {
  private static final String REVIEW =
      """
      {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "1", "operation": "CREATE", "namespace": "default", "object": %s,
        "kind": {"group": "", "version": "v1", "kind": "Pod"},
        "resource": {"group": "", "version": "v1", "resource": "pods"}}}
      """;

  private static Stage stage;
  private static Api api;

  @BeforeAll
  static void start() {
    stage = Stage.start("");
    api = stage.api();
    api.create(Api.RUNTIME_CLASSES, Api.yaml("{metadata: {name: nvidia}, handler: nvidia}"));
    stage.addNodes(NodeJson.t4("t4", 64).untainted());
    for (String mode : List.of("enforce", "warn", "audit")) {
      api.create(
          Api.NAMESPACES,
          Api.yaml("metadata: {name: %s, labels: {gpu-usher.io/mode: %s}}".formatted(mode, mode)));
    }
  }

  @AfterAll
  static void stop() {
    stage.close();
  }

  private static void restart(String settings) {
    assertThat(stage.usher().process().stop()).isZero();
    stage.usher().configure(settings);
    stage.usher().start();
  }

  private static List<String> debugLines(Usher replica) {
    return replica
        .process()
        .log()
        .lines()
        .filter(it -> it.contains("\"DEBUG\"") && it.contains("\"pod\":"))
        .toList();
  }

  /** Submits a bf16 pod to a fleet of one T4, and infers the mode from what happens to the pod. */
  private static String modeShown(String namespace, String annotation) {
    PodJson json = PodJson.of("p" + UUID.randomUUID(), 1).needs("features", "bf16");
    JsonNode pod =
        api.create(
            Api.pods(namespace),
            (annotation.isEmpty() ? json : json.needs("mode", annotation)).json());
    String path = Api.pods(namespace) + "/" + pod.at("/metadata/name").asString();
    Wait.until("the scheduler has tried it", () -> Stage.isDecided(api.get(path)));
    assertThat(pod.at("/metadata/annotations").path(NeedsJson.ANNOTATION).asString())
        .contains("bf16");
    List<Boolean> seen =
        List.of(
            pod.path("spec").has("runtimeClassName"),
            pod.at("/spec/tolerations").toString().contains("nvidia.com/gpu"),
            pod.path("spec").has("affinity"),
            Stage.nodeOf(api.get(path)).equals("t4"));
    return Map.of(
            List.of(true, true, true, false),
            "enforce",
            List.of(true, true, false, true),
            "warn",
            List.of(false, false, false, true),
            "audit")
        .getOrDefault(seen, seen.toString());
  }

  @ParameterizedTest
  @ValueSource(strings = {"warn", "audit"})
  void theNearestModeWins(String setting) {
    restart("mode: " + setting);

    assertThat(modeShown("default", "")).isEqualTo(setting);
    for (String mode : List.of("enforce", "warn", "audit")) {
      assertThat(modeShown(mode, "")).isEqualTo(mode);
      assertThat(modeShown(mode.equals("enforce") ? "audit" : "enforce", mode)).isEqualTo(mode);
    }
  }

  @Test
  void isNotReadyUntilItHasSyncedThenOutlastsTheApiServerAndCatchesUp() {
    Usher usher = stage.usher();
    String filter =
        "{\"Pod\":"
            + PodJson.of("p", 1).needs("features", "bf16").json()
            + ",\"NodeNames\":[\"t4\"]}";
    stage.plane().stopApiServer();

    await().until(() -> usher.metric("usher_watch_connected") == 0);
    assertThat(usher.isReady()).isTrue();
    assertThat(usher.post("extender", "/filter", filter).statusCode()).isEqualTo(200);
    Usher late = new Usher(stage.sandbox(), stage.plane().kubeconfig(), "");
    late.launch(command -> command.env("USHER_LOG_LEVEL", "debug"))
        .awaitReady(() -> Loopback.answersOk(late.port("ops"), "/livez"));
    await()
        .untilAsserted(
            () -> {
              HttpResponse<String> ready = late.get("ops", "/readyz");
              assertThat(ready.statusCode()).isEqualTo(503);
              assertThat(ready.body()).contains("cannot watch");
            });
    assertThat(late.post("extender", "/filter", filter).statusCode()).isEqualTo(503);

    stage.plane().startApiServer();
    stage.settleNodes();

    late.process().awaitReady(late::isReady);
    assertThat(late.post("extender", "/filter", filter).body()).contains("ComputeCapabilityTooLow");
    late.post("extender", "/prioritize", filter);
    late.post(
        "webhook",
        "/mutate",
        REVIEW.formatted(PodJson.of("two\nlines", 1).needs("features", "bf16").json()));
    assertThat(late.process().stop()).isZero();
    assertThat(debugLines(late))
        .satisfiesExactly(
            it ->
                assertThat(it).contains("filtered the nodes", "1 node(s) ComputeCapabilityTooLow"),
            it -> assertThat(it).contains("ranked the nodes", "\"node\":\"t4\""),
            it ->
                assertThat(it)
                    .contains("admitted a pod", "default/two?lines", "for bf16", "no node fits"));
    assertThat(debugLines(usher)).isEmpty();
    assertThat(late.process().log().lines())
        .isNotEmpty()
        .allSatisfy(
            line -> assertThat(Json.read(line).keys()).contains("time", "level", "message"));
  }
}
