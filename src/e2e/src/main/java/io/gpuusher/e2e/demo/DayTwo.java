package io.gpuusher.e2e.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.core.node.NodeObject;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.format.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Adds to the demo's cluster what an operator meets some weeks after installing: free GPUs that are
 * scattered, an idle GPU, an oversized one and a crash. {@code ./usher demo --keep} uses this.
 *
 * <p>The scheduler and the ReplicaSet controller are real. No kubelet or agent runs, so this class
 * writes the pod statuses and the device reports that they would write.
 */
record DayTwo(Stage stage) {
  private static final String REPLICA_SETS = "/apis/apps/v1/namespaces/default/replicasets";
  private static final String EMBED_PODS = Api.PODS + "?labelSelector=app%3Dembed";
  private static final String TORCH = "pytorch/pytorch:2.4.0-cuda12.1-cudnn9-runtime";
  private static final List<String> TRAINING_NODES = List.of("train-a", "train-b", "train-c");
  private static final Duration AGE = Duration.ofHours(5);
  private static final Duration IDLE = Duration.ofHours(3);

  void setUp() {
    scatter();
    leaveIdle();
    crash();
    startBoundPods();
  }

  /** Fills the training pool, scales in to one pod on each node, and submits an 8-GPU pod. */
  private void scatter() {
    stage.addNodes(
        TRAINING_NODES.stream()
            .map(name -> NodeJson.h100(name, 8).driver("580.65.06", "13.0").label("pool", "train"))
            .toList());
    ObjectNode template =
        inPool("train", "embed", 4)
            .label("app", "embed")
            .spec("terminationGracePeriodSeconds: 0")
            .json();
    ObjectNode replicaSet =
        Api.yaml(
            "{metadata: {name: embed}, spec: {replicas: 6, selector: {matchLabels: {app: embed}}}}");
    replicaSet.withObject("/spec").set("template", template.retain("metadata", "spec"));
    stage.api().create(REPLICA_SETS, replicaSet);
    Wait.until("the training pool is full", () -> embedPods().filter(DayTwo::isBound).count() == 6);

    // A scale-in removes pending replicas before running ones, so the first on each node stays.
    Set<String> nodes = new HashSet<>();
    embedPods().filter(pod -> nodes.add(Stage.nodeOf(pod))).forEach(this::start);
    Wait.until(
        "the controller has seen them run",
        () ->
            stage.api().get(REPLICA_SETS + "/embed").at("/status/readyReplicas").asInt(0)
                == nodes.size());
    stage.api().patch(REPLICA_SETS + "/embed", "spec: {replicas: " + nodes.size() + "}");
    Wait.until("the ReplicaSet has scaled in", () -> embedPods().count() == nodes.size());
    stage.place(inPool("train", "pretrain", 8).image(TORCH));
  }

  /** Starts a notebook that has done no work for hours, and a small model on a large GPU. */
  private void leaveIdle() {
    stage.addNodes(
        NodeJson.a100("research", 2).driver("570.133.20", "12.8").label("pool", "research"));
    stage.place(inPool("research", "jupyter", 1).image(TORCH));
    stage.place(inPool("research", "classifier", 1).image(TORCH).args("python", "serve.py"));
    // The pool gets a small GPU only afterwards, or Usher would have placed the pods there.
    stage.addNodes(NodeJson.t4("research-t4", 2).label("pool", "research"));
    ArrayNode report = Json.array();
    addCard(report, "jupyter", 18_688).put("idleSince", ago(IDLE));
    addCard(report, "classifier", 6_144);
    ObjectNode patch = Json.object();
    patch.withObject("/metadata/annotations").put(NodeObject.DEVICES_ANNOTATION, report.toString());
    stage.api().send("PATCH", Api.NODES + "/research", patch).orThrow();
  }

  private static ObjectNode addCard(ArrayNode report, String pod, long peakMemoryMiB) {
    int index = report.size();
    return report
        .addObject()
        .put("index", index)
        .put("uuid", "GPU-" + UUID.nameUUIDFromBytes(pod.getBytes(UTF_8)))
        .put("pod", "default/" + pod)
        .put("peakMemoryMiB", peakMemoryMiB)
        .put("idleSeconds", 0);
  }

  /** Starts an image of which Usher knows nothing on a GPU that is too new for it. */
  private void crash() {
    stage.addNodes(
        NodeJson.of("studio", 1, "NVIDIA-GeForce-RTX-5090", "12.0", 32607)
            .driver("580.65.06", "13.0")
            .label("pool", "studio"));
    stage.place(inPool("studio", "whisper", 1).image("example.test/whisper:2023"));
    stage
        .api()
        .patch(
            Api.PODS + "/whisper/status",
            """
        status:
          phase: Running
          startTime: '%s'
          containerStatuses:
            - name: main
              restartCount: 7
              state: {waiting: {reason: CrashLoopBackOff}}
              lastState:
                terminated:
                  exitCode: 1
                  reason: Error
                  startedAt: '%s'
                  finishedAt: '%s'
                  message: 'RuntimeError: CUDA error: no kernel image is available for execution on the device'
        """
                .formatted(
                    ago(Duration.ofMinutes(15)), ago(Duration.ofSeconds(12)), ago(Duration.ZERO)));
  }

  /**
   * Marks the bound pods that are still pending as running and ready. The demo calls this for as
   * long as it stays up, so that {@code usher defrag --apply} sees each moved pod come back.
   */
  void startBoundPods() {
    stage.api().list(Api.PODS + "?fieldSelector=status.phase%3DPending").stream()
        .filter(DayTwo::isBound)
        .forEach(this::start);
  }

  private void start(JsonNode pod) {
    // The pods of the research node must be old enough to be judged idle or oversized.
    String started = ago(Stage.nodeOf(pod).equals("research") ? AGE : Duration.ZERO);
    ObjectNode patch = Api.yaml("status: {phase: Running, startTime: '%s'}".formatted(started));
    patch
        .withObject("/status")
        .putArray("conditions")
        .addAll(pod.at("/status/conditions").values())
        .add(
            Api.yaml("{type: Ready, status: 'True', lastTransitionTime: '%s'}".formatted(started)));
    for (JsonNode container : pod.at("/spec/containers")) {
      patch
          .withArray("/status/containerStatuses")
          .add(
              Api.yaml("{ready: true, state: {running: {startedAt: '%s'}}}".formatted(started))
                  .set("name", container.get("name")));
    }
    // The answer is ignored, because the user may have deleted the pod meanwhile.
    stage.api().send("PATCH", pathOf(pod) + "/status", patch);
  }

  private static PodJson inPool(String pool, String name, int gpus) {
    return PodJson.of(name, gpus).spec("nodeSelector: {pool: " + pool + "}");
  }

  private Stream<JsonNode> embedPods() {
    return stage.api().list(EMBED_PODS).stream();
  }

  private static boolean isBound(JsonNode pod) {
    return !Stage.nodeOf(pod).isEmpty();
  }

  private static String pathOf(JsonNode pod) {
    return Api.PODS + "/" + pod.at("/metadata/name").asString();
  }

  private static String ago(Duration age) {
    return Instant.now().minus(age).truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
