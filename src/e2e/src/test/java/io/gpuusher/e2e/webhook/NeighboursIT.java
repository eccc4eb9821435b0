package io.gpuusher.e2e.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.InstanceType;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.sandbox.Sandbox;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Checks the webhook's patches and Usher's advice against the rules of the autoscalers. */
class NeighboursIT {
  private static final String POOLS = "/apis/karpenter.sh/v1/nodepools";
  private static final AutoscalerRule KARPENTER = AutoscalerRule.KARPENTER;
  private static final AutoscalerRule CLUSTER_AUTOSCALER = AutoscalerRule.CLUSTER_AUTOSCALER;

  private static Stage stage;
  private static Api api;

  @BeforeAll
  static void start() {
    stage = new Stage(new Sandbox(), "");
    api = stage.api();
    api.create(Api.DEFINITIONS, Api.definition("karpenter.sh", "NodePool", "nodepools"));
    Wait.until("pools are served", () -> api.send("GET", POOLS, null).status() == 200);
    stage.startUsher();
  }

  @AfterAll
  static void stop() {
    stage.close();
  }

  @AfterEach
  void clear() {
    api.delete(POOLS);
    stage.clear();
    Wait.until(
        "the pools are gone", () -> !admitted(PodJson.of("probe", 1)).at("/spec").has("affinity"));
  }

  private static JsonNode admitted(PodJson pod) {
    return stage.dryRun(pod).orThrow();
  }

  /** Adds a NodePool, and returns once Usher takes it into account. */
  private static void addPool(String name) {
    api.create(
        POOLS,
        Api.yaml(
            """
            {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s}, spec: {template: {
              spec: {requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [g4dn, g6, p4d]}]}}}}"""
                .formatted(name)));
    PodJson probe =
        PodJson.of("probe", 1).spec("nodeSelector: {karpenter.sh/nodepool: " + name + "}");
    Wait.until(
        "Usher has the pool",
        () -> stage.dryRun(probe).warnings().toString().contains("Karpenter can add"));
  }

  /** A node with the labels that are known before it boots. */
  private static NodeJson aws(String name, String type, String gpu, int gpus) {
    return NodeJson.unlabelled(name, gpus)
        .label(NodePool.LABEL, "gpu")
        .label(InstanceType.LABEL, type)
        .label("karpenter.k8s.aws/instance-gpu-name", gpu);
  }

  private static NodeJson t4(String name) {
    return aws(name, "g4dn.12xlarge", "t4", 4);
  }

  private static NodeJson l4(String name) {
    return aws(name, "g6.12xlarge", "l4", 4);
  }

  private static NodeJson gke(String name, String accelerator, int gpus) {
    return NodeJson.unlabelled(name, gpus)
        .label("cloud.google.com/gke-nodepool", accelerator)
        .label("cloud.google.com/gke-accelerator", accelerator);
  }

  private static NodeJson faulty(NodeJson node) {
    return node.label(AgentLabels.HEALTH, AgentLabels.FAULTY)
        .annotation(
            NodeObject.DEVICES_ANNOTATION, "[{\"index\":0,\"uuid\":\"GPU-0\",\"healthy\":false}]");
  }

  private static PodJson llama(String name) {
    return PodJson.of(name, 1)
        .image("vllm/vllm-openai:v0.11.0")
        .args("--model", "/models/llama-8b", "--max-model-len", "4096");
  }

  @Test
  void neitherBuysNorConsolidatesOntoCardsWithoutNvLink() {
    PodJson linked = PodJson.of("linked", 2).needs("interconnect", "nvlink");
    stage.addNodes(gke("a100", "nvidia-a100-80gb", 8));
    assertThat(
            CLUSTER_AUTOSCALER.choose(
                admitted(linked),
                gke("t4", "nvidia-tesla-t4", 4),
                gke("a100", "nvidia-a100-80gb", 8)))
        .isEqualTo("a100");

    addPool("gpu");
    assertThat(
            KARPENTER.choose(
                admitted(linked), t4("t4"), l4("l4"), aws("p4d", "p4d.24xlarge", "a100", 8)))
        .isEqualTo("p4d");
  }

  @Test
  void aHighDoubtSteersKarpenterAndStrandsNoPod() {
    addPool("gpu");
    JsonNode pod = admitted(llama("llama"));

    assertThat(KARPENTER.choose(pod, t4("t4"), l4("l4"))).isEqualTo("l4");
    assertThat(KARPENTER.choose(pod, t4("t4"))).isEqualTo("t4");
  }

  @Test
  void aLessonSteersBothAutoscalersPastTheIdleNodeAndItsKind() {
    NodeJson idle = NodeJson.t4("idle", 4).label(InstanceType.LABEL, "g4dn.12xlarge");
    NodeJson full = NodeJson.unlabelled("full", 1).label(InstanceType.LABEL, "g6.xlarge");
    stage.addNodes(idle, full);
    PodJson failing = PodJson.of("failing", 1).env("MODE", "fail");
    stage.submit(PodJson.of("failed", 1).env("MODE", "fail").spec("nodeName: idle"));
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    api.patch(
        Api.PODS + "/failed/status",
        """
        status: {phase: Failed, containerStatuses: [{name: main, state: {terminated: {exitCode: 1, startedAt: "%s", finishedAt: "%s",
          message: "RuntimeError: CUDA error: no kernel image is available for execution on the device"}}}]}"""
            .formatted(now.minusSeconds(3), now));
    Wait.until(
        "the lesson is learned",
        () -> admitted(failing).at("/spec/affinity").toString().contains("g4dn"));

    assertThat(CLUSTER_AUTOSCALER.choose(admitted(failing), idle, t4("t4"), l4("l4")))
        .isEqualTo("l4");
    PodJson zonal =
        PodJson.of("zonal", 1)
            .env("MODE", "fail")
            .spec("volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]");
    assertThat(CLUSTER_AUTOSCALER.choose(admitted(zonal), idle))
        .as("its volume may allow no other node")
        .isEqualTo("idle");

    addPool("gpu");
    assertThat(KARPENTER.choose(admitted(failing), idle, t4("t4"), l4("l4"))).isEqualTo("l4");
    assertThat(KARPENTER.choose(admitted(failing), idle)).as("as a last resort").isEqualTo("idle");
  }

  @Test
  void podsWithOurPreferredTermAreStillPacked() {
    stage.addNodes(NodeJson.t4("t4", 4).driver("580.65.06", "13.0"));
    stage.addNodes(
        Stream.of("a", "b", "c")
            .map(it -> NodeJson.a100(it, 4).driver("580.65.06", "13.0"))
            .toList());
    assertThat(admitted(llama("probe")).at("/spec/affinity").toString())
        .contains("preferredDuring");

    assertThat(
            Stream.of("one", "two", "three", "four").map(it -> stage.place(llama(it))).distinct())
        .singleElement()
        .isNotEqualTo("t4");
  }

  @Test
  void karpenterReplacesAFaultyNodeAndAMendedNodeOpens() {
    addPool("gpu");
    JsonNode early = admitted(PodJson.of("early", 1));
    stage.addNodes(faulty(l4("bad")));
    assertThat(KARPENTER.choose(early, faulty(l4("bad")), l4("new"))).isEqualTo("new");
    assertThat(stage.place(PodJson.of("waits", 1))).isEmpty();

    api.patch(
        Api.NODES + "/bad",
        "metadata: {labels: {gpu-usher.io/health: ok}, annotations: {gpu-usher.io/devices: null}}");

    Wait.until("the pod is bound", () -> Stage.nodeOf(api.get(Api.PODS + "/waits")).equals("bad"));
  }

  @Test
  void theClusterAutoscalerGrowsAGroupEvenIfItCopiesAFaultyNode() {
    stage.addNodes(faulty(gke("bad", "nvidia-l4", 1)));
    JsonNode pod = admitted(PodJson.of("p", 1));

    assertThat(
            CLUSTER_AUTOSCALER.choose(
                pod, faulty(gke("bad", "nvidia-l4", 1)), faulty(gke("copy", "nvidia-l4", 1))))
        .isEqualTo("copy");
    assertThat(CLUSTER_AUTOSCALER.choose(pod, gke("bad", "nvidia-l4", 1)))
        .as("once mended")
        .isEqualTo("bad");
  }

  @Test
  void aDriverThatOnlyGkesAnnotationShowsBlocksNoScaleUp() {
    NodeJson old =
        gke("old", "nvidia-l4", 1).annotation(NodeObject.GKE_DRIVER_PREFIX + "full", "535.230.02");
    stage.addNodes(old);
    JsonNode pod = admitted(PodJson.of("p", 1).needs("min-cuda", "13.0"));

    assertThat(CLUSTER_AUTOSCALER.choose(pod, old, gke("new", "nvidia-l4", 1))).isEqualTo("new");
  }

  @Test
  void karpenterBuysOneNodeOfAnUndeclaredDriverAndUsherNamesIt() {
    stage.addNodes(NodeJson.t4("other", 1));
    addPool("gpu");
    JsonNode pod = stage.submit(PodJson.of("cuda13", 1).needs("min-cuda", "13.0"));
    assertThat(KARPENTER.choose(pod, l4("first"))).isEqualTo("first");

    NodeJson booted = l4("first").driver("550.54.15", "12.4");
    stage.addNodes(booted);
    assertThat(KARPENTER.choose(pod, booted, l4("second"))).isEqualTo("first");
    Api.Answer next = stage.dryRun(PodJson.of("next", 1).needs("min-cuda", "13.0"));
    assertThat(next.warnings().toString()).doesNotContain("Karpenter can add");
    Wait.until(
        "an Event names the idle node",
        () ->
            api.list(Api.NAMESPACES + "/default/events")
                .toString()
                .contains("expects the pod on first"));

    NodeJson declared =
        l4("declared").label(NodePool.LABEL, "new").label(DiscoveryLabels.DRIVER_BRANCH, "580");
    assertThat(KARPENTER.choose(pod, booted, l4("second"), declared)).isEqualTo("declared");
  }

  @Test
  void aPodIsNotBoundToANewNodeBeforeItsLabelsCome() {
    addPool("gpu");
    stage.addNodes(l4("new"));
    assertThat(stage.place(PodJson.of("cuda13", 1).image("nvidia/cuda:13.0.0-runtime-ubuntu24.04")))
        .isEmpty();

    api.patch(
        Api.NODES + "/new", "metadata: {labels: {" + DiscoveryLabels.DRIVER_BRANCH + ": '580'}}");

    Wait.until("the pod is bound", () -> Stage.nodeOf(api.get(Api.PODS + "/cuda13")).equals("new"));
  }
}
