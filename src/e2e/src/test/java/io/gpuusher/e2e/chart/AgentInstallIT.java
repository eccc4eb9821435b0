package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.e2e.bench.OneGpuHost;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.Http;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.ShippedJar;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Sandbox;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The agent's DaemonSet, in a namespace of its own, with the token that its pod on node "own" gets.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class AgentInstallIT {
  private static final String LEASES =
      "/apis/coordination.k8s.io/v1/namespaces/" + Chart.NAMESPACE + "/leases";

  private static Release release;
  private static JsonNode pod;
  private static Path kubeconfig;

  @BeforeAll
  static void install() {
    release = new Release(new Sandbox());
    release.api.create(Api.NAMESPACES, Api.yaml("metadata: {name: agents}"));
    release.api.createAll(
        Api.NODES,
        List.of(
            NodeJson.t4("own", 1).annotation("theirs", "1").json(),
            NodeJson.t4("other", 1).json()));
    release.apply("{agent: {enabled: true, namespace: agents}, runtimeClass: {create: true}}");
    ObjectNode template =
        (ObjectNode)
            release
                .api
                .get("/apis/apps/v1/namespaces/agents/daemonsets/gpu-usher-agent")
                .at("/spec/template");
    template.withObject("/metadata").put("name", "agent");
    template.withObject("/spec").put("nodeName", "own");
    pod = release.api.create(Api.pods("agents"), template);
    kubeconfig = release.kubeconfigOf(pod);
    await()
        .atMost(Chart.LIMIT)
        .until(
            () ->
                patchNode("other", "metadata: {labels: {a: b}}")
                    .contains("ValidatingAdmissionPolicy"));
  }

  @AfterAll
  static void stop() {
    release.close();
  }

  @Test
  void theRenderedAgentReportsItsNodeAndKeepsItsLease() {
    Path bin = OneGpuHost.install(release.sandbox.newFolder("bin")).getParent();
    // The test runs no kubelet, and the agent must not contact the host's, so it gets an empty
    // folder.
    String socketFolder = release.sandbox.newFolder("pod-resources").toString();
    Command agent =
        ShippedJar.command("@" + Chart.ROOT.resolve("src/app/jvm/agent.options"))
            .withAll(
                pod.at("/spec/containers/0/args")
                    .valueStream()
                    .map(word -> word.asString().replace("/var/run/pod-resources", socketFolder))
                    .toList())
            .env("NODE_NAME", "own")
            .env("PATH", bin + ":/usr/bin:/bin")
            .env("KUBECONFIG", kubeconfig);

    try (ChildProcess process = release.sandbox.start("agent", agent)) {
      process.awaitReady(
          () ->
              release
                      .api
                      .get(Api.NODES + "/own")
                      .at("/metadata/annotations")
                      .toString()
                      .contains(OneGpuHost.UUID)
                  && release.api.send("GET", LEASES + "/gpu-usher-agent-own", null).status()
                      == 200);
      assertThat(process.log()).doesNotContainIgnoringCase("forbidden");
    }
    assertThat(release.allows("agents", "gpu-usher-agent", "get", "secrets")).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "v1.34.3, /spec/runtimeClassName, nvidia",
    "v1.33.4-gke.1415000, /spec/containers/0/securityContext/privileged, true",
    "v1.33.4-gke.1415000, /spec/containers/0/args/2, --nvidia-smi=/usr/local/nvidia/bin/nvidia-smi",
    "v1.33.5-eks-113cf36, /spec/containers/0/securityContext/capabilities/add/0, ''",
    "v1.33.5-eks-113cf36, /spec/containers/0/securityContext/allowPrivilegeEscalation, false",
    "v1.33.5-eks-113cf36, /spec/runtimeClassName, ''"
  })
  void eachPlatformGetsItsWayToTheGpus(String version, String field, String value) {
    JsonNode template =
        Chart.only(
                "DaemonSet",
                Chart.objects("--kube-version", version, "--set", "agent.enabled=true"))
            .at("/spec/template");
    ((ObjectNode) template).withObject("/metadata").put("name", "tried");

    JsonNode accepted =
        release.api.send("POST", Api.pods("agents") + "?dryRun=All", template).orThrow();

    assertThat(accepted.at(field).asString("")).isEqualTo(value);
  }

  /**
   * This test has to run before a ClusterPolicy exists, since that would decide the GPU access
   * instead.
   */
  @Test
  @Order(1)
  void onlyBottlerocketGetsSysAdmin() {
    ObjectNode node = NodeJson.t4("bottlerocket", 1).json();
    node.withObject("/status/nodeInfo")
        .put("osImage", "Bottlerocket OS 1.42.0 (aws-k8s-1.33-nvidia)");
    release.api.create(Api.NODES, node);

    ObjectNode template = (ObjectNode) templateForThisCluster();
    template.withObject("/metadata").put("name", "tried");
    assertThat(
            release
                .api
                .send("POST", Api.pods("agents") + "?dryRun=All", template)
                .orThrow()
                .at("/spec/containers/0/securityContext/capabilities/add"))
        .hasToString("[\"SYS_ADMIN\"]");
  }

  @Test
  void underTheOperatorsNriPluginItAsksByAnnotation() {
    release.api.create(
        Api.DEFINITIONS, Api.definition("nvidia.com", "ClusterPolicy", "clusterpolicies"));
    JsonNode policy =
        Api.yaml(
            "{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: p}, spec: {cdi: {nriPluginEnabled: true}}}");
    await()
        .until(
            () ->
                release.api.send("POST", "/apis/nvidia.com/v1/clusterpolicies", policy).status()
                    == 201);

    JsonNode template = templateForThisCluster();
    assertThat(template.at("/metadata/annotations").toString()).contains("gpu=all");
    assertThat(template.path("spec").has("runtimeClassName")).isFalse();
  }

  @ParameterizedTest
  @CsvSource({",true", "true,true", "paused-for-driver-upgrade,false"})
  void itLeavesANodeWhileTheOperatorReplacesTheDriver(String client, boolean runs) {
    Map<String, String> labels = new HashMap<>(Map.of("nvidia.com/gpu.present", "true"));
    labels.compute("nvidia.com/gpu.deploy.client", (key, none) -> client);
    JsonNode unbound = pod.deepCopy().withObject("/spec").without("nodeName");

    assertThat(
            Decoders.defaults()
                .pods()
                .decode(Field.root(Json.object().set("spec", unbound)))
                .spec()
                .constraints()
                .selects("own", labels))
        .isEqualTo(runs);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          own   | metadata: {annotations: {gpu-usher.io/topology: x, gpu-usher.io/devices: z}} | ''
          own   | metadata: {annotations: {gpu-usher.io/topology: null}}                       | ''
          other | metadata: {annotations: {gpu-usher.io/topology: x}}                          | only its own node
          own   | metadata: {annotations: {added: x}}                                          | only its own annotations
          own   | metadata: {annotations: {theirs: x}}                                         | only its own annotations
          own   | metadata: {annotations: {theirs: null}}                                      | only its own annotations
          own   | metadata: {labels: {added: x}}                                               | only its own annotations
          own   | metadata: {labels: {gpu-usher.io/health: ok, gpu-usher.io/driver: "570"}}    | ''
          own   | metadata: {labels: {gpu-usher.io/health: null, gpu-usher.io/links: none}}    | ''
          other | metadata: {labels: {gpu-usher.io/health: faulty}}                            | only its own node
          own   | metadata: {labels: {kubernetes.io/hostname: x}}                              | only its own annotations
          own   | metadata: {finalizers: [example.test/x]}                                     | only its own annotations
          own   | metadata: {ownerReferences: [{apiVersion: v1, kind: Node, name: x, uid: x}]} | only its own annotations
          own   | spec: {taints: null}                                                         | only its own annotations
          """)
  void itMayWriteOnlyOurAnnotationsOnItsOwnNode(String node, String patch, String refusal) {
    assertRefusal(patchNode(node, patch), refusal);
  }

  @ParameterizedTest
  @CsvSource({
    "gpu-usher-agent-own, own, ''",
    "gpu-usher-agent-own, other, its own Lease",
    "gpu-usher-agent-other, own, its own Lease",
    "gpu-usher-scheduler, own, its own Lease"
  })
  void itMayWriteOnlyItsOwnLease(String name, String holder, String refusal) {
    String lease =
        "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: %s}, spec: {holderIdentity: %s}}"
            .formatted(name, holder);

    assertRefusal(
        patch(LEASES + "/" + name, "application/apply-patch+yaml", "&force=true", lease), refusal);
  }

  private static JsonNode templateForThisCluster() {
    List<JsonNode> objects =
        Chart.objects(
            "--dry-run=server",
            "--kubeconfig",
            release.plane.kubeconfig(),
            "--set",
            "agent.enabled=true,agent.namespace=agents");
    return Chart.only("DaemonSet", objects).at("/spec/template");
  }

  private static void assertRefusal(String actual, String expected) {
    if (expected.isEmpty()) {
      assertThat(actual).isEmpty();
    } else {
      assertThat(actual).contains(expected);
    }
  }

  private static String patchNode(String node, String yaml) {
    return patch(Api.NODES + "/" + node, "application/merge-patch+json", "", yaml);
  }

  /** A dry run as the agent. Returns the refusal, if any. */
  private static String patch(String path, String type, String options, String yaml) {
    String token = Api.yaml(Chart.read(kubeconfig)).at("/users/0/user/token").asString();
    var request =
        HttpRequest.newBuilder(
                URI.create(release.plane.url() + path + "?dryRun=All&fieldManager=test" + options))
            .header("Authorization", "Bearer " + token)
            .header("Content-Type", type)
            .method("PATCH", HttpRequest.BodyPublishers.ofString(Api.yaml(yaml).toString()))
            .build();
    var response =
        Http.send(
            HttpClient.newBuilder().sslContext(release.sandbox.authority().sslContext()).build(),
            request);
    return response.statusCode() < 300 ? "" : response.body();
  }
}
