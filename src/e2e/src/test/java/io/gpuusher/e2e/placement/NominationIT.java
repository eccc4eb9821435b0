package io.gpuusher.e2e.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Schedulers;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Sandbox;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/**
 * Tests nominations through the real scheduler. On a few nodes the scheduler would empty its queue
 * before any nomination arrives, so each test makes the extender call for the first pod itself, and
 * starts the scheduler afterwards.
 */
class NominationIT {
  private static final String NEAR_OTHER_PODS =
      """
      affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1,
        podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {}}}]}}""";

  private static Stage stage;

  @BeforeAll
  static void start() {
    stage = new Stage(new Sandbox(), "extender: {nominationMinNodes: 0}");
    stage.usher().start();
    stage.registerWebhook();
  }

  @AfterAll
  static void stop() {
    stage.close();
  }

  @AfterEach
  void clear() {
    stage.clear();
  }

  /**
   * Queues the pods, and returns the nominations once the expected number exists. Two pods go ahead
   * of the given ones: the pod of the extender call, and the next, which is not nominated.
   */
  private static Map<String, String> queue(int nominations, PodJson... pods) {
    stage.addNodes(NodeJson.t4("front", 2));
    String selector = "nodeSelector: {kubernetes.io/hostname: front}";
    JsonNode first = stage.submit(PodJson.of("a-first", 1).spec(selector));
    stage.submit(PodJson.of("a-second", 1).spec(selector));
    Stream.of(pods).forEach(stage::submit);
    Wait.until(
        "Usher sees them waiting",
        () -> stage.usher().metric("usher_pods", "state=\"waiting\"") == pods.length + 2);
    stage.usher().post("extender", "/filter", "{\"Pod\":" + first + ",\"NodeNames\":[\"front\"]}");
    Wait.until(
        "pods are nominated", () -> byPod("/status/nominatedNodeName").size() >= nominations);
    return byPod("/status/nominatedNodeName");
  }

  private static Map<String, String> byPod(String path) {
    return stage.api().list(Api.PODS).stream()
        .filter(pod -> !pod.at(path).asString("").isEmpty())
        .collect(Collectors.toMap(Pods::name, pod -> pod.at(path).asString()));
  }

  private static ChildProcess startScheduler() {
    return stage
        .plane()
        .startScheduler(
            Schedulers.withExtender(
                PodSpec.DEFAULT_SCHEDULER, stage.usher().url("extender"), true));
  }

  private static double calls(String verb) {
    return stage.usher().metric("usher_extender_requests_seconds_count", verb);
  }

  @Test
  void queuedPodsGoToTheBestNodesWithoutASearch() {
    stage.addNodes(
        NodeJson.a100("linked", 2).topology(Topology.nvSwitch(2, 12).toString()),
        NodeJson.a100("sockets", 2).topology(Boards.sockets(2).toString()),
        NodeJson.h100("board", 8).topology(Boards.pcie(8).toString()),
        NodeJson.t4("far", 8));
    Map<String, String> expected =
        Map.of("b-pair", "linked", "c-one", "sockets", "d-one", "sockets", "e-drawn", "far");
    double scored = calls("prioritize");

    assertThat(
            queue(
                4,
                Pods.linkedPair("b-pair"),
                PodJson.of("c-one", 1).needs("features", "bf16"),
                PodJson.of("d-one", 1).needs("features", "bf16"),
                Pods.preferring("far", PodJson.of("e-drawn", 1)),
                PodJson.of("f-near", 1).spec(NEAR_OTHER_PODS)))
        .isEqualTo(expected);

    try (var scheduler = startScheduler()) {
      Pods.settled(stage);
    }
    assertThat(byPod("/spec/nodeName")).containsAllEntriesOf(expected).containsKey("f-near");
    assertThat(calls("prioritize"))
        .as("only the pod that is drawn to other pods")
        .isEqualTo(scored + 1);
  }

  @Test
  void replicasWithAVolumeAndAnAntiAffinityAreNominatedApartInTheVolumesZone() {
    stage.addNodes(
        IntStream.range(0, 60)
            .mapToObj(at -> NodeJson.a100("n" + at, 4).label("zone", at < 8 ? "a" : "b"))
            .toArray(NodeJson[]::new));
    stage
        .api()
        .create(
            "/api/v1/persistentvolumes",
            Api.yaml(
                """
        metadata: {name: disk}
        spec:
          accessModes: [ReadOnlyMany]
          capacity: {storage: 1Gi}
          nfs: {server: nfs.example.test, path: /models}
          nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [b]}]}]}}
        """));
    String claims = Api.NAMESPACES + "/default/persistentvolumeclaims";
    stage
        .api()
        .create(
            claims,
            Api.yaml(
                """
        metadata: {name: models, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
        spec: {accessModes: [ReadOnlyMany], resources: {requests: {storage: 1Gi}}, volumeName: disk}
        """));
    stage.api().patch(claims + "/models/status", "status: {phase: Bound}");
    String spec =
        """
        volumes: [{name: models, persistentVolumeClaim: {claimName: models}}]
        affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1,
          podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}}]}}""";
    double scored = calls("prioritize");

    Map<String, String> nominated =
        queue(
            3,
            Stream.of("b", "c", "d")
                .map(name -> PodJson.of(name, 1).label("app", "web").spec(spec))
                .toArray(PodJson[]::new));
    try (var scheduler = startScheduler()) {
      Pods.settled(stage);
    }

    assertThat(nominated).isEqualTo(Map.of("b", "n10", "c", "n11", "d", "n12"));
    assertThat(byPod("/spec/nodeName")).containsAllEntriesOf(nominated);
    assertThat(calls("prioritize")).as("no pod needed a search").isEqualTo(scored);
  }

  /** The nominations become wrong when a pod that repels all others starts on their node. */
  @Test
  void aWrongNominationIsPassedOverOrWithdrawnEvenAfterItsReplicaHasDied() {
    stage.addNodes(NodeJson.a100("small", 4), NodeJson.h100("large", 8));
    stage.submit(Pods.on("small", "holder", 1));
    Pods.awaitPlaced(stage, 1);
    PodJson tied = PodJson.of("c-tied", 1).spec("nodeSelector: {kubernetes.io/hostname: small}");
    assertThat(queue(2, PodJson.of("b-free", 1), tied))
        .isEqualTo(Map.of("b-free", "small", "c-tied", "small"));

    stage.submit(
        Pods.on("small", "repeller", 0)
            .spec(
                """
                affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
                  {topologyKey: kubernetes.io/hostname, labelSelector: {}}]}}"""));
    stage.usher().process().kill();
    // Without its preemption plugin, the scheduler leaves the nomination in place.
    try (var scheduler =
        stage
            .plane()
            .startScheduler(
                "profiles: [{schedulerName: default-scheduler, plugins: {postFilter: {disabled: [{name: DefaultPreemption}]}}}]")) {
      assertThat(stage.outcome("b-free")).isEqualTo("large");
      assertThat(stage.outcome("c-tied")).isEmpty();
      assertThat(byPod("/status/nominatedNodeName")).containsKey("c-tied");
    } finally {
      stage.usher().start();
    }
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(
            () -> assertThat(byPod("/status/nominatedNodeName")).doesNotContainKey("c-tied"));
  }
}
