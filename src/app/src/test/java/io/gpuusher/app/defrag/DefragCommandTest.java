package io.gpuusher.app.defrag;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.app.Main;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/**
 * Runs {@code usher defrag}, and what explain and doctor say of scattered GPUs, on saved clusters.
 */
class DefragCommandTest {
  private static final String OWNED =
      "ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]";
  private static final String RUNS = "phase: Running";
  private static final String CLAIM =
      "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";
  private static final String AVOIDS =
      "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:"
          + " [{topologyKey: zone, labelSelector: {matchLabels: {app: %s}}}]}}";
  private static final String NO_NODE = "no other node has room for it and is sure to run it";

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @TempDir Path folder;

  /**
   * A cluster in which ml/train needs all of h0, and so waits for web/x to move to h1. Each field
   * is YAML that a case adds to that pod, or further objects.
   */
  private record Cluster(
      String metadata, String spec, String container, String status, String more) {
    static Cluster plain() {
      return new Cluster(OWNED, "", "", RUNS, "");
    }

    static Cluster withMetadata(String metadata) {
      return new Cluster(metadata, "", "", RUNS, "");
    }

    static Cluster annotated(String annotation, String spec) {
      return new Cluster(OWNED + ", annotations: {" + annotation + "}", spec, "", RUNS, "");
    }

    static Cluster withSpec(String spec, String... more) {
      return new Cluster(OWNED + ", labels: {app: web}", spec, "", RUNS, String.join("\n", more));
    }

    String yaml() {
      return String.join(
          "\n",
          node("h0", 8, "NVIDIA-H100-80GB-HBM3", "a"),
          node("h1", 8, "NVIDIA-H100-80GB-HBM3", "b"),
          gpuPod("web", "x", 1, metadata, "nodeName: h0, " + spec, container, status),
          gpuPod("batch", "job", 4, "", "nodeName: h1", "", RUNS),
          gpuPod("ml", "train", 8, "", "", "", ""),
          more);
    }
  }

  private static String node(String name, int gpus, String product, String zone) {
    return """
        ---
        {kind: Node, metadata: {name: %s, labels: {zone: %s, nvidia.com/gpu.product: %s, nvidia.com/cuda.driver-version.full: 550.54.15}},
         status: {allocatable: {nvidia.com/gpu: %d, cpu: 64, memory: 512Gi, pods: 3, rdma/hca: 1}}}"""
        .formatted(name, zone, product, gpus);
  }

  private static String gpuPod(
      String namespace,
      String name,
      int gpus,
      String metadata,
      String spec,
      String container,
      String status) {
    return """
        ---
        {kind: Pod, metadata: {namespace: %s, name: %s, %s}, status: {%s},
         spec: {containers: [{name: c, image: app, resources: {limits: {nvidia.com/gpu: %d}}, %s}], %s}}"""
        .formatted(namespace, name, metadata, status, gpus, container, spec);
  }

  /** Returns a pod without GPUs on h1, the only node that web/x could move to. */
  private static String neighbour(String name, String container, String spec) {
    return """
        ---
        {kind: Pod, metadata: {namespace: web, name: %s, labels: {app: %1$s}}, status: {phase: Running},
         spec: {nodeName: h1, containers: [{name: c, image: app, %s}], %s}}"""
        .formatted(name, container, spec);
  }

  private static String volume(String spec) {
    return """
        ---
        {kind: PersistentVolumeClaim, metadata: {namespace: web, name: data}, spec: {volumeName: pv}}
        ---
        {kind: PersistentVolume, metadata: {name: pv}, spec: {%s}}
        ---
        {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: h1}, spec: {drivers: [{name: disk}]}}"""
        .formatted(spec);
  }

  private static String inZone(String zone) {
    return volume(
        "csi: {driver: disk}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions:"
            + " [{key: zone, operator: In, values: [%s]}]}]}}".formatted(zone));
  }

  private static String budget(String name, int allowed) {
    return """
        ---
        {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: web, name: %s},
         spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: %d}}"""
        .formatted(name, allowed);
  }

  private static String quota(int hard) {
    return """
        ---
        {kind: ResourceQuota, metadata: {namespace: web, name: q}, spec: {hard: {requests.nvidia.com/gpu: %d}},
         status: {used: {requests.nvidia.com/gpu: 1}}}"""
        .formatted(hard);
  }

  private int run(String yaml, String words) throws IOException {
    Path file = Files.writeString(folder.resolve("cluster.yaml"), yaml);
    return Main.run(
        new PrintWriter(out),
        new PrintWriter(err),
        (words + " --no-lookups --nodes " + file).split(" "));
  }

  private JsonNode json() {
    return Json.read(out.toString()).node();
  }

  static Stream<Arguments> movable() {
    String scratch = "volumes: [{name: scratch, emptyDir: {}}]";
    return Stream.of(
        argumentSet("a replica", Cluster.plain()),
        argumentSet("of a StatefulSet", Cluster.withMetadata(OWNED.replace("Replica", "Stateful"))),
        argumentSet("a lower priority", Cluster.withSpec("priority: -1")),
        argumentSet(
            "shared memory",
            Cluster.withSpec("volumes: [{name: shm, emptyDir: {medium: Memory}}]")),
        argumentSet(
            "safe to evict",
            Cluster.annotated("cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'", scratch)),
        argumentSet(
            "an expendable volume",
            Cluster.annotated(
                "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: 'a, scratch'",
                scratch)),
        argumentSet("a budget with room", Cluster.withSpec("", budget("web", 1))),
        argumentSet("a quota with room", Cluster.withSpec("", quota(2))),
        argumentSet("a disk that the new node can mount", Cluster.withSpec(CLAIM, inZone("b"))),
        argumentSet(
            "anti-affinity to other pods",
            Cluster.withSpec(AVOIDS.formatted("db"), neighbour("cache", "", ""))));
  }

  @ParameterizedTest
  @MethodSource
  void movable(Cluster cluster) throws IOException {
    assertThat(run(cluster.yaml(), "defrag -o json")).as("%s%s", out, err).isZero();
    assertThat(out.toString().strip())
        .isEqualTo(
            "{\"plans\":[{\"pod\":\"ml/train\",\"node\":\"h0\",\"moves\":[{\"pod\":\"web/x\",\"from\":\"h0\",\"to\":\"h1\"}]}]}");
  }

  static Stream<Arguments> stays() {
    String port = "ports: [{containerPort: 80, hostPort: 80}]";
    String rdma = "resources: {limits: {rdma/hca: 1}}";
    return Stream.of(
        argumentSet("a bare pod", Cluster.withMetadata(""), "no controller"),
        argumentSet(
            "of a Job",
            Cluster.withMetadata(OWNED.replace("ReplicaSet", "Job")),
            "count a failure"),
        argumentSet(
            "of a DaemonSet",
            Cluster.withMetadata(OWNED.replace("Replica", "Daemon")),
            "DaemonSet"),
        argumentSet(
            "of an operator",
            Cluster.withMetadata(OWNED.replace("ReplicaSet", "RayCluster")),
            "RayCluster"),
        argumentSet(
            "static", Cluster.annotated("kubernetes.io/config.mirror: x", ""), "static pod"),
        argumentSet(
            "of Kueue",
            Cluster.withMetadata(OWNED + ", labels: {kueue.x-k8s.io/managed: 'true'}"),
            "Kueue"),
        argumentSet(
            "of a LeaderWorkerSet",
            Cluster.withMetadata(OWNED + ", labels: {leaderworkerset.sigs.k8s.io/group-key: k}"),
            "work together"),
        argumentSet("of Volcano", Cluster.withSpec("schedulerName: volcano"), "a queue or a gang"),
        argumentSet(
            "the autoscaler's mark",
            Cluster.annotated("cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'", ""),
            "safe-to-evict"),
        argumentSet(
            "Karpenter's mark",
            Cluster.annotated("karpenter.sh/do-not-disrupt: 'true'", ""),
            "do-not-disrupt"),
        argumentSet(
            "Karpenter's old mark",
            Cluster.annotated("karpenter.sh/do-not-evict: 'true'", ""),
            "do-not-evict"),
        argumentSet(
            "the descheduler's mark",
            Cluster.annotated("descheduler.alpha.kubernetes.io/prefer-no-eviction: ''", ""),
            "prefer-no-eviction"),
        argumentSet("a higher priority", Cluster.withSpec("priority: 1"), "higher priority"),
        argumentSet(
            "an emptyDir", Cluster.withSpec("volumes: [{name: v, emptyDir: {}}]"), "local data"),
        argumentSet(
            "a hostPath",
            Cluster.withSpec("volumes: [{name: v, hostPath: {path: /m}}]"),
            "local data"),
        argumentSet(
            "a local volume",
            Cluster.withSpec(CLAIM, volume("hostPath: {path: /m}")),
            "data on the node"),
        argumentSet("an unknown volume", Cluster.withSpec(CLAIM), "was not read"),
        argumentSet("a disk in another zone", Cluster.withSpec(CLAIM, inZone("a")), NO_NODE),
        argumentSet(
            "a driver that the node lacks",
            Cluster.withSpec(CLAIM, volume("csi: {driver: other}")),
            NO_NODE),
        argumentSet(
            "a shared disk",
            Cluster.withSpec(CLAIM, inZone("b"), neighbour("db", "", CLAIM)),
            "one node only"),
        argumentSet(
            "tolerating everything",
            Cluster.withSpec("tolerations: [{operator: Exists}]"),
            "every taint"),
        argumentSet(
            "an exhausted budget", Cluster.withSpec("", budget("web", 0)), "allows no eviction"),
        argumentSet(
            "two budgets",
            Cluster.withSpec("", budget("a", 1), budget("b", 1)),
            "several disruption budgets"),
        argumentSet("a full quota", Cluster.withSpec("", quota(1)), "ResourceQuota q"),
        argumentSet(
            "a required spread",
            Cluster.withSpec("topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule}]"),
            "topology spread"),
        argumentSet(
            "its anti-affinity",
            Cluster.withSpec(AVOIDS.formatted("db"), neighbour("db", "", "")),
            NO_NODE),
        argumentSet(
            "another pod's anti-affinity",
            Cluster.withSpec("", neighbour("db", "", AVOIDS.formatted("web"))),
            NO_NODE),
        argumentSet("its selector", Cluster.withSpec("nodeSelector: {zone: a}"), NO_NODE),
        argumentSet(
            "no CPU",
            Cluster.withSpec(
                "overhead: {cpu: 2}", neighbour("db", "resources: {requests: {cpu: 63}}", "")),
            NO_NODE),
        argumentSet(
            "a node full of pods",
            Cluster.withSpec("", neighbour("a", "", ""), neighbour("b", "", "")),
            NO_NODE),
        argumentSet(
            "a taken port", new Cluster(OWNED, "", port, RUNS, neighbour("db", port, "")), NO_NODE),
        argumentSet(
            "a taken device",
            Cluster.withSpec(
                "initContainers: [{name: i, image: app, " + rdma + "}]", neighbour("db", rdma, "")),
            NO_NODE));
  }

  @ParameterizedTest
  @MethodSource
  void stays(Cluster cluster, String why) throws IOException {
    assertThat(run(cluster.yaml(), "defrag -o json")).as("%s%s", out, err).isEqualTo(1);
    assertThat(json().get("plans")).isEmpty();
    assertThat(json().at("/unplaced/0/details/0").asString())
        .startsWith("web/x stays on h0")
        .contains(why);
  }

  @ParameterizedTest
  @CsvSource({"2020-01-01T00:00:00Z, 1", "2999-01-01T00:00:00Z, 0"})
  void aPodThatHasRunWellIsNotMovedToASmallerGpu(String readySince, int status) throws IOException {
    String ready =
        ("phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '%s'}],"
                + " containerStatuses: [{name: c, ready: true, state: {running: {startedAt: '%1$s'}}}]")
            .formatted(readySince);
    String smallerNode = node("h1", 8, "Tesla-T4", "b");
    var cluster = new Cluster(OWNED, "", "", ready, "");
    String yaml = cluster.yaml().replace(node("h1", 8, "NVIDIA-H100-80GB-HBM3", "b"), smallerNode);

    assertThat(run(yaml, "defrag")).as("%s%s", out, err).isEqualTo(status);
  }

  @Test
  void roomIsMadeForAllWorkersOfAJobOrForNone() throws IOException {
    String worker = "labels: {training.kubeflow.org/job-name: llm}";
    String workers =
        gpuPod("llm", "w0", 8, worker, "", "", "")
            + "\n"
            + gpuPod("llm", "w1", 8, worker, "", "", "");

    assertThat(run(Cluster.withSpec("", workers).yaml(), "defrag -o json")).isEqualTo(1);
    assertThat(json().get("plans").findValuesAsString("pod")).containsExactly("ml/train", "web/x");
    assertThat(json().get("unplaced").findValuesAsString("pod"))
        .containsExactly("llm/w0", "llm/w1");
  }

  @Test
  void theRoomGoesToTheHigherPriority() throws IOException {
    run(
        Cluster.withSpec("", gpuPod("ml", "urgent", 8, "", "priority: 5", "", "")).yaml(),
        "defrag");

    assertThat(out.toString())
        .isEqualTo(
            """
            ml/urgent (8 GPUs) fits h0 after 1 move:
              POD    GPUS  FROM  TO
              web/x  1     h0    h1

            ml/train has no plan: it needs 8 GPUs, and the cluster has 3 free in all.

            Nothing was changed. With --apply, this evicts 1 pod.
            """);
  }

  @Test
  void noPodMovesForRoomThatATerminatingPodIsAboutToFree() throws IOException {
    String yaml =
        Cluster.plain()
            .yaml()
            .replace("name: job,", "name: job, deletionTimestamp: '2030-01-01T00:00:00Z',");

    assertThat(run(yaml, "defrag")).isZero();
    assertThat(out.toString()).contains("it needs no move, since h1 has room or is about to");
  }

  @ParameterizedTest
  @ValueSource(strings = {"train -n ml", "ml/train", "pod/train -n ml", "-n ml"})
  void aPodCanBeNamedAsKubectlDoes(String words) throws IOException {
    assertThat(run(Cluster.plain().yaml(), "defrag " + words)).isZero();
    assertThat(out.toString()).startsWith("ml/train (8 GPUs) fits h0");
  }

  @ParameterizedTest
  @CsvSource({
    "defrag train, these wait: ml/train",
    "defrag --apply, need a live cluster",
    "defrag --timeout 5, --timeout: expected a time",
    "doctor --what-if-nodes h0, expected a count",
    "doctor --what-if-nodes 0xh0, expected a count",
    "doctor --what-if-nodes 9999xh0, at most 5000",
    "doctor --what-if-nodes 2xh00, neither a GPU node nor a known instance type"
  })
  void badInputIsOneMessageAndStatusTwo(String words, String cause) throws IOException {
    assertThat(run(Cluster.plain().yaml(), words)).isEqualTo(2);
    assertThat(err.toString()).contains(cause).doesNotContain("\tat ");
  }

  @Test
  void explainNamesThePodsInTheWay() throws IOException {
    run(Cluster.plain().yaml(), "explain train -n ml");

    assertThat(out.toString())
        .containsSubsequence(
            "in the way: h0 has 7 GPUs free, and would have room without web/x (1 GPU)",
            "in the way: h1 has 4 GPUs free, and would have room without batch/job (4 GPUs)",
            "usher defrag");
  }

  @Test
  void doctorSumsTheDemandByTheSmallestModelAndFindsTheMoves() throws IOException {
    String more =
        String.join(
            "\n",
            node("t4", 2, "Tesla-T4", "a"),
            gpuPod("ml", "full", 2, "", "nodeName: t4", "", RUNS),
            gpuPod(
                "ml", "small", 2, "", "nodeSelector: {nvidia.com/gpu.product: Tesla-T4}", "", ""),
            gpuPod(
                "ml", "huge", 1, "annotations: {gpu-usher.io/min-gpu-memory: 120Gi}", "", "", ""));
    run(Cluster.withSpec("", more).yaml(), "doctor -o json");

    assertThat(findings("FleetFragmented"))
        .containsExactly(
            "the free GPUs are scattered: 1 move would make room for 1 waiting pod [ml/train]");
    assertThat(findings("GpuDemandWaiting"))
        .containsExactly(
            "1 pod waits for 1 GPU, and the smallest model that would serve is the H200 [ml/huge]",
            "1 pod waits for 2 GPUs, and the smallest model that would serve is the T4 [ml/small]",
            "1 pod waits for 8 GPUs, and the smallest model that would serve is the H100 [ml/train]");
  }

  @ParameterizedTest
  @CsvSource({
    "1xh0, [ml/second]",
    "2xh0, '[ml/second, ml/train]'",
    "1xp5.48xlarge, [ml/second]",
    "4xg5.xlarge, []"
  })
  void doctorSaysWhichPodsMoreNodesWouldTake(String nodes, String pods) throws IOException {
    String yaml = Cluster.withSpec("", gpuPod("ml", "second", 8, "", "", "", "")).yaml();

    assertThat(run(yaml, "doctor -o json --what-if-nodes " + nodes)).isZero();
    assertThat(findings("NodesWouldPlace")).singleElement().asString().endsWith(pods);
  }

  @ParameterizedTest
  @CsvSource({"1000, 1", "99999999999, 0"})
  void doctorReportsAHoldOnceItHasExpired(long until, int findings) throws IOException {
    String taint =
        "spec: {taints: [{key: gpu-usher.io/defrag, value: ab-until-%d, effect: NoSchedule}]}, "
            .formatted(until);
    run(
        Cluster.plain().yaml().replace("metadata: {name: h0", taint + "metadata: {name: h0"),
        "doctor -o json");

    assertThat(findings("DefragHoldLeft")).hasSize(findings);
    assertThat(findings("TaintNotTolerated")).isEmpty();
  }

  private List<String> findings(String code) {
    return json()
        .get("findings")
        .valueStream()
        .filter(it -> it.get("code").asString().equals(code))
        .map(
            it ->
                it.get("message").asString()
                    + " "
                    + it.get("subjects").valueStream().map(JsonNode::asString).toList())
        .toList();
  }
}
