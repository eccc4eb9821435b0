package io.gpuusher.e2e.placement;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Interconnect promises and preemption, through the real scheduler. */
class PromiseIT {
  private static final String CLAIM = "/api/v1/namespaces/default/persistentvolumeclaims";

  private static Stage stage;

  @BeforeAll
  static void start() {
    stage = Stage.start("");
    Map.of("urgent", 100, "middle", 10)
        .forEach(
            (name, value) ->
                stage
                    .api()
                    .create(
                        "/apis/scheduling.k8s.io/v1/priorityclasses",
                        Api.yaml("{metadata: {name: %s}, value: %d}".formatted(name, value))));
    stage
        .api()
        .create(
            "/apis/storage.k8s.io/v1/storageclasses",
            Api.yaml(
                "{metadata: {name: slow}, provisioner: example.test/slow, volumeBindingMode:"
                    + " WaitForFirstConsumer}"));
  }

  @AfterAll
  static void stop() {
    stage.close();
  }

  @AfterEach
  void clear() {
    stage.clear();
  }

  /** The scheduler chooses a node for the pod, and binds it only after {@link #provision}. */
  private static void submitWithVolume(PodJson pod) {
    String name = Pods.name(pod.json());
    stage
        .api()
        .create(
            CLAIM,
            Api.yaml(
                """
                {metadata: {name: %s}, spec: {storageClassName: slow, accessModes: [ReadWriteOnce],
                  resources: {requests: {storage: 1Gi}}}}"""
                    .formatted(name)));
    stage.submit(
        pod.spec("volumes: [{name: data, persistentVolumeClaim: {claimName: " + name + "}}]"));
    Wait.until(
        name + " waits for its volume",
        () -> stage.api().get(CLAIM + "/" + name).toString().contains("selected-node"));
  }

  private static void provision(String name) {
    stage
        .api()
        .create(
            "/api/v1/persistentvolumes",
            Api.yaml(
                """
                {metadata: {name: %1$s}, spec: {storageClassName: slow, accessModes: [ReadWriteOnce],
                  capacity: {storage: 1Gi}, hostPath: {path: /data},
                  claimRef: {namespace: default, name: %1$s}}}"""
                    .formatted(name)));
    stage
        .api()
        .patch(
            CLAIM + "/" + name,
            "{metadata: {annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, spec: {volumeName: "
                + name
                + "}}");
  }

  @Test
  void aLaterPodCannotBreakThePairOfOneThatWaitsForAVolume() {
    try (var kubelets = new Kubelets(stage, Map.of("pairs", Boards.pairs(4)))) {
      stage.submit(PodJson.of("early", 1));
      kubelets.await("early");
      submitWithVolume(Pods.linkedPair("pair"));

      assertThat(stage.place(PodJson.of("late", 1))).isEmpty();
      assertThat(Pods.message(stage, "late")).contains("NodeReserved");

      provision("pair");
      assertThat(kubelets.await("pair").weakest()).hasToString("NV12");
      assertThat(kubelets.await("late").node()).isEqualTo("pairs");
    }
  }

  /** Nothing else happens in this cluster that would make the scheduler try the pod again. */
  @Test
  void aReservationEndsWithItsReplica() {
    stage.addNodes(NodeJson.a100("pairs", 4).topology(Boards.pairs(4).toString()));
    submitWithVolume(Pods.linkedPair("unprovisioned"));
    assertThat(stage.place(PodJson.of("late", 1))).isEmpty();
    await()
        .pollInterval(Duration.ofMillis(1_500))
        .until(sameAsBefore(() -> stage.usher().metric("usher_extender_requests_seconds_count")));

    stage.usher().process().kill();
    stage.usher().start();

    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> !Stage.nodeOf(stage.api().get(Api.PODS + "/late")).isEmpty());
  }

  @Test
  void aPodThatGoesElsewhereThanGuessedStillCountsThere() {
    try (var kubelets =
        new Kubelets(stage, Map.of("pairs", Boards.pairs(4), "single", Boards.sockets(1)))) {
      stage.submit(Pods.on("pairs", "early", 1));
      kubelets.await("early");
      submitWithVolume(Pods.preferring("pairs", PodJson.of("stray", 1)));

      assertThat(stage.place(Pods.linkedPair("hopeful"))).isEmpty();
      assertThat(Pods.message(stage, "hopeful")).contains("NodeReserved");

      provision("stray");
      assertThat(kubelets.await("stray").node()).isEqualTo("pairs");
      boolean pairIsLeft =
          kubelets.await("stray").gpus().get(0) / 2 == kubelets.await("early").gpus().get(0) / 2;
      if (!pairIsLeft) {
        Wait.until(
            "hopeful is refused",
            () -> Pods.message(stage, "hopeful").contains("no free GPUs that are sure"));
        stage.api().delete(Api.PODS + "/stray");
      }
      assertThat(kubelets.await("hopeful").weakest()).hasToString("NV12");
    }
  }

  @Test
  void preemptingForAPairEvictsOnlyItsHolders() {
    stage.addNodes(
        NodeJson.a100("pairs", 6)
            .topology(Boards.pairs(6).toString())
            .annotation(
                NodeObject.DEVICES_ANNOTATION,
                IntStream.range(0, 6)
                    .mapToObj(
                        "{\"index\":%1$d,\"uuid\":\"%1$d\",\"pod\":\"default/p%1$d\"}"::formatted)
                    .collect(joining(",", "[", "]"))));
    // The scheduler would pick p0 and p2, which are halves of two pairs.
    List<String> classes = List.of("''", "urgent", "''", "middle", "middle", "urgent");
    for (int at = 0; at < classes.size(); at++) {
      stage.submit(
          Pods.on("pairs", "p" + at, 1)
              .spec(
                  "{terminationGracePeriodSeconds: 0, priorityClassName: "
                      + classes.get(at)
                      + "}"));
    }
    Pods.awaitPlaced(stage, 6);

    stage.submit(Pods.linkedPair("pair").spec("priorityClassName: urgent"));
    Wait.until("pair is bound", () -> !Stage.nodeOf(stage.api().get(Api.PODS + "/pair")).isEmpty());

    assertThat(stage.api().list(Api.PODS))
        .map(Pods::name)
        .containsExactlyInAnyOrder("p0", "p1", "p4", "p5", "pair");
  }

  @Test
  void aBurstOfPairsEvictsNoMoreThanItNeeds() {
    var random = new Random(Long.getLong("usher.seed", 1));
    Map<String, Instant> victims = new ConcurrentHashMap<>();
    Function<String, Instant> recreate =
        victim -> {
          stage.submit(PodJson.of(victim + "-again", 1));
          return Instant.now().plusMillis(random.nextLong(2_000, 15_000));
        };
    Map<String, Topology> boards =
        IntStream.range(0, 12)
            .boxed()
            .collect(Collectors.toMap(at -> "n" + at, at -> Boards.pairs(4)));
    try (var kubelets =
        new Kubelets(
            stage, boards, pod -> Instant.now().isAfter(victims.computeIfAbsent(pod, recreate)))) {
      Pods.burst(stage, IntStream.range(0, 48).mapToObj(at -> PodJson.of("low-" + at, 1)).toList())
          .forEach(pod -> kubelets.await(Pods.name(pod)));

      stage
          .api()
          .createAll(
              Api.PODS,
              IntStream.range(0, 16)
                  .mapToObj(
                      at -> Pods.linkedPair("pair-" + at).spec("priorityClassName: urgent").json())
                  .toList());

      Supplier<List<Kubelets.Allocation>> pairs =
          () -> kubelets.history().stream().filter(it -> it.gpus().size() == 2).toList();
      await().atMost(Duration.ofSeconds(75)).until(() -> pairs.get().size() == 16);
      assertThat(pairs.get()).allMatch(it -> it.weakest().isNvLink());
      assertThat(victims).hasSize(32);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void nothingIsEvictedFromAnUnfitOrUnlabelledNode(boolean pastTheWebhook) {
    stage.addNodes(NodeJson.t4("t4", 1), NodeJson.unlabelled("bare", 1));
    Pods.burst(stage, List.of(Pods.on("t4", "on-t4", 1), Pods.on("bare", "on-bare", 1)));
    PodJson urgent =
        PodJson.of("urgent", 1)
            .needs("min-compute-capability", "9.0")
            .spec("{priorityClassName: urgent, tolerations: [{operator: Exists}]}");
    double asked = stage.usher().metric("usher_extender_requests_seconds_count", "preempt");

    assertThat(stage.place(pastTheWebhook ? urgent.label(Stage.BYPASS_LABEL, "") : urgent))
        .isEmpty();

    assertThat(stage.usher().metric("usher_extender_requests_seconds_count", "preempt"))
        .isGreaterThan(asked);
    assertThat(stage.api().list(Api.PODS))
        .hasSize(3)
        .noneMatch(pod -> pod.at("/metadata").has("deletionTimestamp"))
        .noneMatch(pod -> pod.at("/status").has("nominatedNodeName"));
  }

  /** A namespace's labels never make the scheduler try again. */
  @Test
  void aPodIsRetriedOnAChangeThatOnlyUsherSees() {
    stage.addNodes(NodeJson.unlabelled("unknown", 1));
    assertThat(stage.place(PodJson.of("patient", 1).needs("features", "bf16"))).isEmpty();
    assertThat(Pods.message(stage, "patient")).contains("FactUnknown");
    await()
        .pollInterval(Duration.ofMillis(500))
        .until(sameAsBefore(() -> stage.usher().metric("usher_extender_requests_seconds_count")));

    labelNamespace("warn");
    try {
      Wait.until(
          "patient is bound",
          () -> !Stage.nodeOf(stage.api().get(Api.PODS + "/patient")).isEmpty());
    } finally {
      labelNamespace("null");
    }
    assertThat(stage.api().get(Api.PODS + "/patient").toString()).contains("RetryRequested");
  }

  private static void labelNamespace(String mode) {
    stage
        .api()
        .patch(
            Api.NAMESPACES + "/default", "metadata: {labels: {gpu-usher.io/mode: " + mode + "}}");
  }

  private static Callable<Boolean> sameAsBefore(Supplier<Double> value) {
    var last = new AtomicReference<Double>();
    return () -> {
      Double now = value.get();
      return now.equals(last.getAndSet(now));
    };
  }
}
