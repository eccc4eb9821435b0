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
import io.gpuusher.sandbox.Sandbox;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests Usher's scheduler next to the cluster's own, on nodes without taints. */
@Tag("timed")
class TwoSchedulersIT {
  private static final String OURS = "usher";
  private static final int CORES = 96;
  private static final int CORES_A_POD = 24;
  private static Stage stage;

  @BeforeAll
  static void start() {
    // These are the settings that the chart gives the bundled scheduler.
    stage =
        new Stage(
            new Sandbox(),
            "{schedulerName: usher, extender: {alwaysPack: true, maxWaitMillis: 4000}}");
    stage.usher().start();
    stage.plane().startScheduler(Schedulers.stock(PodSpec.DEFAULT_SCHEDULER));
    stage
        .plane()
        .startScheduler(Schedulers.withExtender(OURS, stage.usher().url("extender"), true));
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

  private static void addNodes(int count) {
    stage.addNodes(
        IntStream.range(0, count)
            .mapToObj(at -> NodeJson.a100("n" + at, 4).untainted().allocatable("cpu", CORES))
            .toList());
  }

  private static List<PodJson> pods(String prefix, int count, int gpus) {
    return IntStream.range(0, count)
        .mapToObj(at -> PodJson.of(prefix + at, gpus).limit("cpu", CORES_A_POD))
        .toList();
  }

  private static Map<String, Long> podsByNode() {
    return stage.api().list(Api.PODS).stream()
        .map(Stage::nodeOf)
        .filter(node -> !node.isEmpty())
        .collect(Collectors.groupingBy(node -> node, Collectors.counting()));
  }

  /** {@code -Dusher.order=gpu-first} or {@code cpu-first} sends one kind after the other. */
  @Test
  void aMixedBurstOvercommitsNoNode() {
    addNodes(10);
    String order = System.getProperty("usher.order", "mixed");
    List<String> overcommitted = new ArrayList<>();
    for (int round = 0; round < Integer.getInteger("usher.bursts", 20); round++) {
      List<PodJson> pods = new ArrayList<>(pods("cpu-" + round + "-", 40, 0));
      pods.addAll(order.equals("gpu-first") ? 0 : pods.size(), pods("gpu-" + round + "-", 40, 1));
      if (order.equals("mixed")) {
        Collections.shuffle(pods, new Random(round));
      }

      stage.api().createAll(Api.PODS, pods.stream().map(PodJson::json).toList());

      Wait.until(
          "the fleet is full, and every pod has been tried",
          () ->
              podsByNode().values().stream().mapToLong(Long::longValue).sum() >= 40
                  && stage.api().list(Api.PODS).stream().allMatch(Stage::isDecided));
      String name = "round " + round + ", ";
      podsByNode()
          .forEach(
              (node, count) -> {
                if (count * CORES_A_POD > CORES) {
                  overcommitted.add(name + node);
                }
              });
      // The pending pods are deleted first, or they would be bound as the others make room.
      stage
          .api()
          .send("DELETE", Api.PODS + "?gracePeriodSeconds=0&fieldSelector=spec.nodeName%3D", null)
          .orThrow();
      stage.api().delete(Api.PODS);
    }

    assertThat(overcommitted).isEmpty();
  }

  @Test
  void aQuietFleetStillGetsLinksAndPacking() {
    addNodes(4);
    stage.addNodes(
        NodeJson.a100("linked", 2).untainted().topology(Topology.nvSwitch(2, 12).toString()));
    assertThat(stage.place(PodJson.of("too-big", 0).limit("cpu", 2 * CORES))).isEmpty();

    assertThat(stage.place(PodJson.of("pair", 2))).isEqualTo("linked");
    Pods.burst(stage, pods("p", 8, 1));

    assertThat(podsByNode().values()).containsExactlyInAnyOrder(1L, 4L, 4L);
  }

  @ParameterizedTest(name = "with a preference: {0}")
  @ValueSource(booleans = {false, true})
  void replicasSpanTwoNodesAndThenPack(boolean preference) {
    addNodes(2);
    stage.addNodes(
        IntStream.range(0, 3)
            .mapToObj(at -> NodeJson.a100("z" + at, 8).label("pool", "z"))
            .toList());
    List<PodJson> replicas =
        IntStream.range(0, 4)
            .mapToObj(at -> PodJson.of("web-" + at, 1).owner("apps/v1", "ReplicaSet", "web"))
            .toList();
    if (preference) {
      replicas.forEach(
          pod ->
              pod.spec(
                  "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: pool, operator: In, values: [z]}]}}]}}"));
    }

    Pods.burst(stage, replicas);

    assertThat(podsByNode().keySet())
        .hasSize(2)
        .allMatch(node -> node.startsWith(preference ? "z" : "n"));
  }

  @Test
  void thePodsOfAJobTakeTheOneNodeThatHoldsThemAll() {
    stage.addNodes(
        NodeJson.t4("t4", 1),
        NodeJson.a100("a100", 1),
        NodeJson.h100("h100", 1),
        NodeJson.of("l4", 1, "NVIDIA-L4", "8.9", 23034),
        NodeJson.h100("whole", 8));

    assertThat(
            IntStream.range(0, 4)
                .mapToObj(
                    at ->
                        stage.place(
                            PodJson.of("ddp-" + at, 1)
                                .owner("batch/v1", "Job", "ddp")
                                .env("PET_NNODES", "4"))))
        .containsOnly("whole");
  }

  @Test
  void aPodOfAnotherSchedulerKeepsOffNodesThatCanNeverLinkIt() {
    stage.plane().startScheduler(Schedulers.stock("other"));
    stage.addNodes(
        NodeJson.t4("t4", 4),
        NodeJson.a100("pcie", 4).topology(Boards.pcie(4).toString()),
        NodeJson.a100("linked", 2).topology(Topology.nvSwitch(2, 12).toString()));
    Function<String, PodJson> pair = name -> Pods.linkedPair(name).spec("schedulerName: other");

    assertThat(stage.dryRun(pair.apply("p")).warnings())
        .singleElement()
        .asString()
        .contains("other does not call the extender", "nothing promises nvlink");
    assertThat(Stream.of("first", "second").map(pair).map(stage::place))
        .containsExactly("linked", "");
  }

  @Test
  void aNamespaceInAuditAndAPodWithClaimsKeepTheirScheduler() {
    stage
        .api()
        .create(
            Api.NAMESPACES,
            Api.yaml("metadata: {name: audited, labels: {gpu-usher.io/mode: audit}}"));
    stage
        .api()
        .create(
            Api.NAMESPACES,
            Api.yaml("metadata: {name: mistyped, labels: {gpu-usher.io/mode: audti}}"));
    Function<String, Api.Answer> admit =
        namespace ->
            stage
                .api()
                .send(
                    "POST",
                    Api.pods(namespace) + "?dryRun=All",
                    PodJson.of("p", 1).needs("features", "bf16").json());

    await()
        .untilAsserted(
            () ->
                assertThat(admit.apply("mistyped").warnings())
                    .anyMatch(it -> it.contains("did you mean audit?")));
    assertThat(admit.apply("mistyped").body().path("spec").has("affinity")).isFalse();
    assertThat(
            Stream.of(
                admit.apply("default"),
                admit.apply("audited"),
                stage.dryRun(
                    PodJson.of("p", 1)
                        .spec("resourceClaims: [{name: nic, resourceClaimTemplateName: nic}]"))))
        .map(answer -> answer.orThrow().at("/spec/schedulerName").asString())
        .containsExactly(OURS, "default-scheduler", "default-scheduler");
  }
}
