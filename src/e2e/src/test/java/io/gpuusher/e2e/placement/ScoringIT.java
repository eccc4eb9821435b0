package io.gpuusher.e2e.placement;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Schedulers;
import io.gpuusher.e2e.stage.Stage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Filter and scores, through the real scheduler. */
class ScoringIT {
  private static final String STOCK_PROFILE = "stock-profile";
  private static final String WHOLE_NODES = "whole-nodes";

  private static Stage stage;

  @BeforeAll
  static void start() {
    stage = Stage.start("");
    String url = stage.usher().url("extender");
    stage.plane().startScheduler(Schedulers.withExtender(WHOLE_NODES, url, false));
    stage
        .plane()
        .startScheduler(
            Schedulers.stock(STOCK_PROFILE)
                + """
                extenders: [{urlPrefix: "%s", filterVerb: filter, prioritizeVerb: prioritize,
                  weight: 5, nodeCacheCapable: true, managedResources: [{name: nvidia.com/gpu}]}]
                """
                    .formatted(url));
  }

  @AfterAll
  static void stop() {
    stage.close();
  }

  @AfterEach
  void clear() {
    stage.clear();
  }

  private static NodeJson board(String name, Topology topology) {
    return NodeJson.a100(name, topology.gpus()).topology(topology.toString());
  }

  private static List<PodJson> pods(int count, IntFunction<PodJson> pod) {
    return IntStream.range(0, count).mapToObj(pod).toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"default-scheduler", STOCK_PROFILE, WHOLE_NODES})
  void pairsGoToNvLinkAndSinglesLeaveABoardWhole(String scheduler) {
    String spec = "schedulerName: " + scheduler;
    stage.addNodes(
        board("sockets", Boards.sockets(2)),
        board("linked", Topology.nvSwitch(2, 12)),
        NodeJson.a100("garbled", 4).topology("GPU0 GPU1\nGPU0 X OK"),
        NodeJson.h100("board", 8).label("nvidia.com/gpu.product", "NVIDIA-H100-PCIe"));

    assertThat(stage.place(PodJson.of("pair", 2).spec(spec))).isEqualTo("linked");
    List<JsonNode> placed =
        Pods.burst(
            stage,
            pods(
                6,
                at ->
                    PodJson.of("one-" + at, 1)
                        .limit("cpu", 8)
                        .owner("apps/v1", "ReplicaSet", "web")
                        .spec(spec)));

    assertThat(placed).map(Stage::nodeOf).containsOnly("linked", "sockets", "garbled");
    assertThat(stage.place(PodJson.of("eight", 8).spec(spec))).isEqualTo("board");
  }

  @ParameterizedTest
  @ValueSource(strings = {"default-scheduler", STOCK_PROFILE})
  void aPodsOwnPreferenceWinsOverPacking(String scheduler) {
    String spec = "schedulerName: " + scheduler;
    stage.addNodes(NodeJson.a100("started", 4), NodeJson.a100("empty", 8), NodeJson.a100("far", 8));
    stage.submit(Pods.on("started", "first", 1).label("app", "web"));
    Pods.awaitPlaced(stage, 1);
    assertThat(stage.place(PodJson.of("plain", 1).spec(spec))).isEqualTo("started");

    assertThat(
            stage.place(
                Pods.preferring("far", PodJson.of("drawn", 1).label("app", "web").spec(spec))))
        .isEqualTo("far");
    assertThat(
            stage.place(
                PodJson.of("apart", 1)
                    .spec(spec)
                    .spec(
                        """
                        affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
                          {weight: 1, podAffinityTerm: {topologyKey: kubernetes.io/hostname,
                            labelSelector: {matchLabels: {app: web}}}}]}}""")))
        .isEqualTo("empty");
  }

  @Test
  void sixteenPodsOfAJobLandInTheOneCliqueWithRoom() {
    List<NodeJson> nodes = new ArrayList<>();
    Map.of("a", 15, "b", 18, "c", 17)
        .forEach(
            (clique, count) ->
                IntStream.range(0, count)
                    .mapToObj(
                        at -> NodeJson.h100(clique + at, 4).label("nvidia.com/gpu.clique", clique))
                    .forEach(nodes::add));
    stage.addNodes(nodes);
    Pods.burst(stage, pods(3, at -> Pods.on("b" + at, "tenant-" + at, 1)));
    Pods.awaitPlaced(stage, 3);

    List<JsonNode> placed =
        Pods.burst(
            stage, pods(16, at -> PodJson.of("job-" + at, 4).owner("batch/v1", "Job", "train")));

    assertThat(placed)
        .filteredOn(pod -> Pods.name(pod).startsWith("job-"))
        .map(Stage::nodeOf)
        .hasSize(16)
        .allMatch(node -> node.startsWith("c"));
  }

  @Test
  void aBurstNeverOvercommits() {
    stage.addNodes(NodeJson.h100("board", 8));

    assertThat(Pods.burst(stage, pods(16, at -> PodJson.of("p" + at, 1))))
        .filteredOn(pod -> Stage.nodeOf(pod).equals("board"))
        .hasSize(8);
  }

  @Test
  void twoGpusAreNeverTwoSlicesOfOne() {
    stage.addNodes(
        NodeJson.t4("sliced", 4)
            .label("nvidia.com/gpu.count", 1)
            .label("nvidia.com/gpu.replicas", 4)
            .label("nvidia.com/gpu.sharing-strategy", "time-slicing"),
        NodeJson.t4("real", 2));

    assertThat(stage.place(PodJson.of("first", 2))).isEqualTo("real");
    assertThat(
            stage.place(
                PodJson.of("second", 2)
                    .label(Stage.BYPASS_LABEL, "")
                    .spec("tolerations: [{operator: Exists}]")))
        .isEmpty();
    assertThat(Pods.message(stage, "second")).contains("SharedGpu");
  }

  @Test
  void ofTwoNodesWithTwoFreeGpusThePairWins() {
    String report =
        """
        [{"index":0,"uuid":"a","pod":"default/%s","healthy":true},{"index":1,"uuid":"b",%s"healthy":true},
         {"index":2,"uuid":"c","healthy":true},{"index":3,"uuid":"d",%s"healthy":true}]""";
    stage.addNodes(
        board("a", Boards.pairs(4))
            .annotation(
                NodeObject.DEVICES_ANNOTATION, report.formatted("x", "", "\"pod\":\"default/x\",")),
        board("b", Boards.pairs(4))
            .annotation(
                NodeObject.DEVICES_ANNOTATION,
                report.formatted("y", "\"pod\":\"default/y\",", "")));
    Pods.burst(stage, List.of(Pods.on("a", "x", 2), Pods.on("b", "y", 2)));
    Pods.awaitPlaced(stage, 2);

    assertThat(stage.place(PodJson.of("pair", 2))).isEqualTo("b");
    assertThat(stage.place(Pods.linkedPair("strict"))).isEmpty();
    assertThat(Pods.message(stage, "strict")).contains("InterconnectTooWeak");
  }

  @Test
  void simulateReplaysTheCluster() {
    stage.addNodes(NodeJson.t4("t4", 2), NodeJson.a100("a100", 2));
    stage.place(PodJson.of("picky", 1).needs("features", "bf16"));

    String report =
        stage
            .usher()
            .command("simulate", "--scenario", "fill", "--policy", "usher")
            .run(Duration.ofMinutes(1))
            .orThrow();

    assertThat(report).contains("2 nodes, 4 GPUs").containsPattern("fill +usher +50.0%");
  }

  @Test
  void fiveThousandWholeNodesFitInTheHeap() {
    ObjectNode node = NodeJson.a100("NAME", 8).annotation("padding", "x".repeat(16_000)).json();
    String items =
        IntStream.range(0, 5_000)
            .mapToObj(at -> node.toString().replace("NAME", "n" + at))
            .collect(joining(","));
    String body =
        "{\"Pod\":" + PodJson.of("p", 1).json() + ",\"Nodes\":{\"items\":[" + items + "]}}";

    var reply = stage.usher().post("extender", "/filter", body);

    assertThat(reply.statusCode()).isEqualTo(200);
    assertThat(reply.body().contains(items)).as("every node is returned as it came").isTrue();
  }
}
