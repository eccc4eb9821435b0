package io.gpuusher.e2e.agent;

import static io.gpuusher.agent.FakeNvidiaSmi.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.agent.FakeKubelet;
import io.gpuusher.agent.FakeNvidiaSmi;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The shipped agent, with no more rights than its manual asks for, on a node without labels. */
class AgentIT {
  private static final String NODE = Api.NODES + "/lab";
  private static final String LEASE =
      "/apis/coordination.k8s.io/v1/namespaces/default/leases/gpu-usher-agent-lab";
  private static final String RIGHTS =
      """
      metadata: {name: agent}
      rules:
        - {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
        - {apiGroups: [""], resources: [pods], verbs: [list]}
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, patch]}
      """;

  private static Stage stage;
  private static Path kubeconfig;
  private static String bootId;

  private FakeNvidiaSmi smi;
  private FakeKubelet kubelet;
  private Command command;
  private ChildProcess agent;

  @BeforeAll
  static void start() throws IOException {
    bootId = Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
    stage = Stage.start("");
    String rbac = "/apis/rbac.authorization.k8s.io/v1/";
    String accounts = Api.NAMESPACES + "/default/serviceaccounts";
    stage.api().create(rbac + "clusterroles", Api.yaml(RIGHTS));
    stage.api().create(accounts, Api.yaml("metadata: {name: agent}"));
    stage
        .api()
        .create(
            rbac + "clusterrolebindings",
            Api.yaml(
                """
                metadata: {name: agent}
                roleRef: {kind: ClusterRole, name: agent}
                subjects: [{kind: ServiceAccount, name: agent, namespace: default}]
                """));
    JsonNode token = stage.api().create(accounts + "/agent/token", Api.yaml("spec: {}"));
    kubeconfig = stage.plane().kubeconfig(token.at("/status/token").asString());
  }

  @AfterAll
  static void stop() {
    stage.close();
  }

  @BeforeEach
  void startAgent(@TempDir Path folder) throws IOException {
    NodeJson node = NodeJson.unlabelled("lab", 2);
    node.json().withObject("/status/nodeInfo").put("bootID", bootId);
    stage.addNodes(node);
    smi = new FakeNvidiaSmi(folder);
    Path socket = folder.resolve("kubelet.sock");
    kubelet = new FakeKubelet(socket);
    command =
        stage
            .usher()
            .command("agent", "--nvidia-smi", smi.path(), "--pod-resources", socket)
            .with("--interval", 1, "--lease-duration", 3)
            .env("NODE_NAME", "lab")
            .env("KUBECONFIG", kubeconfig);
    launch();
  }

  @AfterEach
  void stopAgent() throws InterruptedException {
    agent.kill();
    kubelet.close();
    stage.api().delete(LEASE);
    stage.clear();
  }

  private void launch() {
    String before = renewal();
    agent = stage.sandbox().start("agent", command).awaitReady(() -> !renewal().equals(before));
  }

  private static String renewal() {
    return stage.api().send("GET", LEASE, null).body().at("/spec/renewTime").asString("");
  }

  private static String annotation(String key) {
    return stage.api().get(NODE).at("/metadata/annotations").path(key).asString("");
  }

  private static JsonNode devices() {
    return Json.MAPPER.readTree(annotation(NodeObject.DEVICES_ANNOTATION));
  }

  private static void awaitState(String state) {
    Wait.until(
        "the node is " + state,
        () -> stage.usher().metric("usher_nodes", "state=\"" + state + "\"") == 1);
  }

  private static void awaitLabel(String key, String value) {
    Wait.until(
        key + " is " + value,
        () -> stage.api().get(NODE).at("/metadata/labels").path(key).asString("").equals(value));
    stage.settleNodes();
  }

  private static void awaitInConsole(String view, String... parts) {
    await()
        .atMost(Duration.ofSeconds(15))
        .untilAsserted(
            () -> assertThat(stage.usher().get("console", "/api/" + view).body()).contains(parts));
  }

  private static String refusalOf(PodJson pod) {
    assertThat(stage.place(pod)).isEmpty();
    String name = pod.json().at("/metadata/name").asString();
    return stage.api().get(Api.PODS + "/" + name).at("/status/conditions/0/message").asString();
  }

  @Test
  void suppliesFactsLinksAndHoldersAndWritesOnlyChanges() {
    awaitState("ready");
    assertThat(annotation(NodeObject.TOPOLOGY_ANNOTATION)).isEqualTo(FakeNvidiaSmi.MATRIX);
    awaitLabel(AgentLabels.HEALTH, "ok");
    awaitLabel(AgentLabels.LINKS, "nvlink");
    awaitLabel(AgentLabels.DRIVER, "570");
    assertThat(refusalOf(PodJson.of("new", 1).needs("min-cuda", "13.0"))).contains("node affinity");
    PodJson pair = PodJson.of("pair", 2).needs("features", "fp8").needs("interconnect", "nvlink");
    assertThat(stage.place(pair)).isEqualTo("lab");

    kubelet.allocate(Map.of("default/pair", List.of("GPU-0", "GPU-1")));

    Wait.until("the holder is reported", () -> devices().path(1).has("pod"));
    assertThat(devices().get(1))
        .isEqualTo(
            Json.MAPPER.readTree(
                """
                {"index":1,"uuid":"GPU-1","pod":"default/pair","podUid":%s,"healthy":true,
                 "model":"NVIDIA H100 NVL","computeCapability":"9.0","memoryMiB":95830,
                 "persistenceMode":true,"driver":"570.86.15","cuda":"12.8","bootId":"%s"}"""
                    .formatted(stage.api().get(Api.PODS + "/pair").at("/metadata/uid"), bootId)));

    awaitInConsole("events", "pod.allocated", "GPU-1", "NV12");

    List<String> patches = nodePatches();
    String renewed = renewal();
    Wait.until("the Lease is renewed", () -> !renewal().equals(renewed));
    assertThat(nodePatches()).isNotEmpty().isEqualTo(patches);

    stage.api().patch(NODE, "metadata: {annotations: {gpu-usher.io/devices: null}}");
    Wait.until("the annotation is restored", () -> devices().size() == 2);
    assertThat(agent.log()).doesNotContain("fails", "; retrying");
  }

  @Test
  void reportsAPeakOnceAndTheLastOneWhenItsHolderLeaves() {
    awaitState("ready");
    assertThat(stage.place(PodJson.of("job", 1))).isEqualTo("lab");
    String uid = stage.api().get(Api.PODS + "/job").at("/metadata/uid").asString();
    kubelet.allocate(Map.of("default/job", List.of("GPU-0")));
    Wait.until("the holder is reported", () -> devices().path(0).has("pod"));

    smi.use(9000);
    Wait.until("the peak is reported", () -> devices().at("/0/peakMemoryMiB").asInt(0) == 9216);
    smi.use(40_000);
    long polls = smi.queries();
    Wait.until("the higher figure is read", () -> smi.queries() > polls + 2);
    assertThat(devices().at("/0/peakMemoryMiB").asInt()).as("within five minutes").isEqualTo(9216);

    kubelet.allocate(Map.of());
    Wait.until("the card is free", () -> !devices().path(0).has("pod"));
    assertThat(devices().at("/0/previous"))
        .hasToString("{\"holder\":\"%s\",\"peakMemoryMiB\":40192}".formatted(uid));
    stage.settleNodes();
    stage.api().delete(Api.PODS + "/job");
    awaitInConsole("events", "pod.released", "\"peakMemoryMiB\":9216", "\"idleGpuSeconds\":0");
  }

  /** A patch that changes nothing would not show in the node's version. */
  private static List<String> nodePatches() {
    return stage
        .plane()
        .kubectl("get", "--raw", "/metrics")
        .run(Duration.ofMinutes(1))
        .orThrow()
        .lines()
        .filter(line -> line.matches("apiserver_request_total.*resource=\"nodes\".*\"PATCH\".*"))
        .toList();
  }

  @Test
  void aBadFreeGpuClosesTheNodeUntilItRecovers() {
    smi.list(row(0, "0"), row(1, "3"));
    awaitState("unhealthy");
    awaitLabel(AgentLabels.HEALTH, AgentLabels.FAULTY);
    assertThat(refusalOf(PodJson.of("train", 1))).contains("node affinity");
    assertThat(
            refusalOf(
                PodJson.of("bare", 1)
                    .label(Stage.BYPASS_LABEL, "true")
                    .spec("tolerations: [{operator: Exists}]")))
        .contains("GpuUnhealthy", "a free GPU that is faulty");
    assertThat(devices().findValuesAsString("problem")).containsExactly("uncorrectable ECC errors");

    awaitInConsole("doctor", "GpuUnhealthy");
    awaitInConsole("events", "node.changed", "a free GPU that is faulty");

    smi.list(row(0, "0"), row(1, "0"));

    Wait.until(
        "the pod is placed",
        () -> Stage.nodeOf(stage.api().get(Api.PODS + "/train")).equals("lab"));
  }

  @Test
  void cardsAreLostOnlyWhenANewAgentFailsToo() {
    loseAccess();
    smi.first("");
    launch();
    assertThat(devices().findValuesAsString("healthy")).containsExactly("true", "true");
    awaitState("ready");

    loseAccess();
    launch();
    assertThat(devices().findValuesAsString("lost")).containsExactly("true", "true");
    awaitState("unhealthy");

    smi.first("");
    awaitState("ready");
  }

  private void loseAccess() {
    smi.first("echo 'Failed to initialize NVML: Unknown Error'; exit 255");
    assertThat(agent.awaitExit(Duration.ofSeconds(30))).isOne();
    assertThat(agent.log()).contains("Failed to initialize NVML");
    assertThat(devices().findValuesAsString("healthy")).containsExactly("true", "true");
  }

  @Test
  void aLostCardOutlastsTheAgentUntilTheNodeReboots() {
    smi.list(row(0, "0"));
    awaitState("unhealthy");

    agent.stop();
    launch();
    assertThat(devices().findValuesAsString("healthy")).containsExactly("true", "false");
    // The Lease may have expired during the restart, and the replica reviews Leases only twice a
    // second. That earlier death must not be taken for the next one.
    Wait.until("the agent is alive", () -> stage.usher().metric("usher_agents_dead") == 0);

    agent.kill();
    Wait.until("the agent is dead", () -> stage.usher().metric("usher_agents_dead") == 1);
    assertThat(stage.place(PodJson.of("train", 1))).isEmpty();

    // This machine cannot reboot, so the report is made one of an earlier boot.
    ObjectNode rebooted = Json.object();
    rebooted
        .withObject("/metadata/annotations")
        .put(
            NodeObject.DEVICES_ANNOTATION, devices().toString().replace(bootId, "an-earlier-boot"));
    stage.api().patch(NODE, rebooted.toString());
    awaitState("unknown");
    assertThat(stage.place(PodJson.of("later", 1))).as("the label is stale").isEqualTo("lab");
    launch();
    assertThat(devices().findValuesAsString("healthy")).containsExactly("true");
    awaitState("ready");
    assertThat(stage.usher().metric("usher_agents_dead")).isZero();
  }
}
