package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.sandbox.Command;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Holds what the installed chart writes against Kueue's own rule. {@link EngineerIT} runs these
 * cases on its cluster, which has the nodes t4 and a100 with four GPUs each.
 *
 * @param apply runs {@code kubectl apply} on a manifest, with one further flag
 * @param usher runs the command line as an administrator
 */
record KueueCases(
    Api api,
    KueueStandIn kueue,
    Path folder,
    BiFunction<String, String, Command.Result> apply,
    Function<Object[], Command.Result> usher) {
  private static final String JOBS = "/apis/batch/v1/namespaces/ml/jobs";

  /** Without this first line, kubectl takes a manifest in flow style for JSON. */
  private static final String YAML = "# YAML in flow style\n";

  private static final String[] BY_SITE = {"small", "large"};

  /** The first proves a need of bf16, and the second is only likely to need more than a T4. */
  private static final String BF16 = "--dtype, bfloat16";

  private static final String LLAMA = "--model, /models/Llama-3.1-8B-Instruct";

  private static String template(String arguments) {
    return """
        {metadata: {labels: {app: v}}, spec: {restartPolicy: Never,
         tolerations: [{key: own, operator: Exists}],
         affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms:
           [{matchExpressions: [{key: zone, operator: NotIn, values: [far]}]}]}}},
         containers: [{name: c, image: "vllm/vllm-openai:v0.8.5", args: [%s],
           resources: {limits: {nvidia.com/gpu: '1'}}}]}}"""
        .formatted(arguments);
  }

  private static String workload(String type, String name, String queue, String spec) {
    return "{%s, metadata: {name: %s, labels: {kueue.x-k8s.io/queue-name: %s}}, spec: {%s}}"
        .formatted(type, name, queue, spec);
  }

  private static String job(String name, String queue, String arguments) {
    return workload(
        "apiVersion: batch/v1, kind: Job", name, queue, "template: " + template(arguments));
  }

  private Api.Answer dryRun(String job) {
    return api.send("POST", JOBS + "?dryRun=All", Api.yaml(job));
  }

  private String explain(Object... what) {
    Object[] arguments = Stream.concat(Stream.of("explain", "-n", "ml"), Stream.of(what)).toArray();
    return usher.apply(arguments).out().replaceAll("\\s+", " ");
  }

  private JsonNode templateOf(String job) {
    return dryRun(job).orThrow().at("/spec/template");
  }

  void addFlavorsAndQueues() {
    api.patch(Api.NODES + "/t4", "metadata: {labels: {size: small, rack: r}}");
    api.patch(Api.NODES + "/a100", "metadata: {labels: {size: large, rack: r}}");
    kueue.addFlavor("small", "{nodeLabels: {size: small}}");
    kueue.addFlavor("large", "{nodeLabels: {size: large}}");
    kueue.addFlavor("t4", "{nodeLabels: {nvidia.com/gpu.product: Tesla-T4}}");
    kueue.addFlavor("racks", "{nodeLabels: {rack: r}, topologyName: racks}");
    kueue.addQueue("by-product", "t4", "large");
    kueue.addQueue("only-small", "small");
    kueue.addQueue("pinning", "racks");
    kueue.addQueue("by-site", BY_SITE);
    await()
        .atMost(Chart.LIMIT)
        .until(
            () -> kueue.firstOf(templateOf(job("j", "by-site", LLAMA)), BY_SITE).equals("large"));
  }

  void kueueIsKeptFromUnfitAndDoubtedFlavors() {
    for (String arguments : List.of(BF16, LLAMA, "--model, meta-llama/Llama-3.1-8B-Instruct")) {
      assertThat(kueue.firstOf(templateOf(job("j", "by-site", arguments)), BY_SITE))
          .isEqualTo("large");
      assertThat(kueue.firstOf(templateOf(job("j", "by-product", arguments)), "t4", "large"))
          .isEqualTo("large");
    }
    assertThat(kueue.firstOf(templateOf(job("j", "by-site", "--help")), BY_SITE))
        .isEqualTo("small");
    JsonNode pod =
        api.send(
                "POST",
                Api.pods("ml") + "?dryRun=All",
                PodJson.of("p", 1)
                    .needs("features", "bf16")
                    .label("kueue.x-k8s.io/queue-name", "by-site")
                    .json())
            .orThrow();
    assertThat(kueue.firstOf(pod, BY_SITE)).isEqualTo("large");

    Path file = Chart.write(folder.resolve("queued.yaml"), job("j", "by-site", LLAMA));
    assertThat(explain("--all", "-f", file))
        .contains("1 of 2 GPU nodes", "Kueue will not choose the flavor small", "GpuMemoryTooSmall")
        .doesNotContain("NodeAffinityMismatch");

    Api.Answer doubted = dryRun(job("j", "only-small", LLAMA));
    assertThat(kueue.firstOf(doubted.body().at("/spec/template"), "small")).isEqualTo("small");
    assertThat(doubted.warnings().toString()).contains("Kueue may choose the flavor small");
    assertThat(dryRun(job("j", "only-small", BF16)).warnings().toString())
        .contains("the ClusterQueue only-small has no flavor that fits", "the flavor small");

    String prebuilt = job("j", "by-site, kueue.x-k8s.io/prebuilt-workload-name: w", BF16);
    JsonNode untouched = templateOf(prebuilt).path("spec");
    JsonNode written = Api.yaml(template(BF16)).path("spec");
    assertThat(untouched.path("affinity")).isEqualTo(written.path("affinity"));
    assertThat(untouched.path("tolerations")).isEqualTo(written.path("tolerations"));
  }

  void topologyAwareSchedulingIsKeptFromRefusedAndDoubtedNodes() {
    String broken =
        "[{\"index\":0,\"uuid\":\"GPU-0\",\"healthy\":false,\"problem\":\"ECC errors\"}]";
    api.create(
        Api.NODES,
        NodeJson.a100("faulty", 1)
            .label("rack", "r")
            .label("kubernetes.io/hostname", "faulty")
            .annotation("gpu-usher.io/devices", broken)
            .json());
    await()
        .atMost(Chart.LIMIT)
        .untilAsserted(
            () ->
                assertThat(kueue.nodesFor(templateOf(job("j", "pinning", LLAMA))))
                    .containsExactly("a100"));
    api.delete(Api.NODES + "/faulty");
  }

  void everyKindIsPatchedAndCanBeAppliedAgainAfterTheClusterHasChanged() {
    Map<String, List<JsonNode>> stored = new HashMap<>();
    for (String side : List.of("client", "server")) {
      stored.put(side, applyEveryKind(side, side.equals("server")));
      assertThat(stored.get(side)).allMatch(it -> kueue.firstOf(it, BY_SITE).equals("large"));
    }

    // With this node the flavor small suits the pod, so a new plan would differ from the first.
    api.create(Api.NODES, NodeJson.h100("h100", 4).label("size", "small").json());
    await()
        .atMost(Chart.LIMIT)
        .until(
            () -> kueue.firstOf(templateOf(job("j", "by-site", LLAMA)), BY_SITE).equals("small"));
    stored.forEach(
        (side, templates) ->
            assertThat(applyEveryKind(side, side.equals("server"))).isEqualTo(templates));
    api.delete(Api.NODES + "/h100");
  }

  void aWorkloadCanSwitchToServerSideApply() {
    List<JsonNode> templates = applyEveryKind("switching", false);
    assertThat(applyEveryKind("switching", false)).isEqualTo(templates);

    assertThat(applyEveryKind("switching", true)).isEqualTo(templates);
  }

  void ownTolerationsThatSufficeAreLeftAlone() {
    String job = job("j", "by-site", BF16).replace("key: own", "key: nvidia.com/gpu");

    assertThat(templateOf(job).at("/spec/tolerations").findValuesAsString("key"))
        .containsExactly("nvidia.com/gpu");
  }

  /** Applies the Jobs again that an earlier case has applied while a replica still answered. */
  void aJobCanBeAppliedAgainWhileNoReplicaAnswers() {
    for (String side : List.of("client", "server")) {
      JsonNode stored = api.get(JOBS + "/" + side).at("/spec/template");
      apply
          .apply(YAML + job(side, "by-site", LLAMA), "--server-side=" + side.equals("server"))
          .orThrow();
      assertThat(api.get(JOBS + "/" + side).at("/spec/template")).isEqualTo(stored);
    }
    String unchanged = YAML + job("client", "by-site", LLAMA);
    for (String changed :
        List.of(
            unchanged.replace("[far]", "[near]"), unchanged.replace("key: own", "key: other"))) {
      assertThat(apply.apply(changed, "--server-side=false").err())
          .as("the author's change is not silently undone")
          .contains("field is immutable");
    }
    apply.apply(unchanged, "--server-side=true").orThrow();
  }

  /** Applies three workloads on the client's or the server's side, and returns their templates. */
  private List<JsonNode> applyEveryKind(String name, boolean serverSide) {
    String statefulSet =
        "selector: {matchLabels: {app: v}}, template: "
            + template(LLAMA).replace("Never", "Always");
    String jobSet =
        "replicatedJobs: [{name: w, template: {spec: {template: %s}}}]".formatted(template(LLAMA));
    String manifest =
        YAML
            + String.join(
                "\n---\n",
                job(name, "by-site", LLAMA),
                workload("apiVersion: apps/v1, kind: StatefulSet", name, "by-site", statefulSet),
                workload(
                    "apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet", name, "by-site", jobSet));
    apply.apply(manifest, "--server-side=" + serverSide).orThrow();
    return List.of(
        api.get(JOBS + "/" + name).at("/spec/template"),
        api.get("/apis/apps/v1/namespaces/ml/statefulsets/" + name).at("/spec/template"),
        api.get(KueueStandIn.JOB_SETS + "/" + name)
            .at("/spec/replicatedJobs/0/template/spec/template"));
  }

  void aJobThatMissedTheWebhookIsReported() {
    // The webhook does nothing for a Job without a queue, and sees no update of a label.
    api.create(JOBS, Api.yaml(job("missed", "x", BF16).replace("kueue.x-k8s.io/queue-name", "a")));
    api.patch(JOBS + "/missed", "metadata: {labels: {kueue.x-k8s.io/queue-name: by-site}}");
    api.create(
        Api.pods("ml"),
        PodJson.of("stuck", 1)
            .needs("features", "bf16")
            .label("kueue.x-k8s.io/podset", "main")
            .spec("nodeSelector: {size: small}")
            .json());

    List<JsonNode> findings =
        Api.yaml(usher.apply(new Object[] {"doctor", "-o", "json"}).out())
            .findParents("code")
            .stream()
            .filter(it -> it.path("code").asString().equals("WrongFlavor"))
            .toList();
    assertThat(findings)
        .map(JsonNode::toString)
        .anySatisfy(it -> assertThat(it).contains("ml/stuck", "to the flavor small"))
        .anySatisfy(it -> assertThat(it).contains("Job ml/missed", "the flavor small"));
    assertThat(explain("stuck", "--all"))
        .contains("Kueue admitted the pod to the flavor small")
        .doesNotContain("change the nodeSelector");
    await()
        .atMost(Chart.LIMIT)
        .untilAsserted(
            () ->
                assertThat(api.list(Api.NAMESPACES + "/ml/events").toString())
                    .contains("Kueue admitted the pod to the flavor small"));
    api.delete(Api.pods("ml") + "/stuck");
  }
}
