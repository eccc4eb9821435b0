package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.DraJson;
import io.gpuusher.e2e.stage.DraJson.Gpu;
import io.gpuusher.e2e.stage.Http;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Records;
import io.gpuusher.e2e.stage.ShippedJar;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Kafka;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.Sandbox;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Pods with claims under the chart's defaults, with Kubernetes' own claim controller. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DraIT {
  private static final String NIC = "nic.example.test";

  private static Release release;
  private static Api api;
  private static Kafka kafka;
  private static Replica replica;

  @BeforeAll
  static void install() {
    Sandbox sandbox = new Sandbox();
    var starting = CompletableFuture.supplyAsync(sandbox::startKafka);
    release = new Release(sandbox, "--feature-gates=DRAExtendedResource=true");
    api = release.api;
    release.plane.startControllers("resourceclaim-controller");
    DraJson.install(api);
    api.patch(
        DraJson.API + "/deviceclasses/gpu.nvidia.com",
        "spec: {extendedResourceName: nvidia.com/gpu}");
    api.create(DraJson.API + "/deviceclasses", DraJson.deviceClass(NIC, NIC));
    api.create(DraJson.TEMPLATES, DraJson.template("nic", DraJson.request(NIC, 1)));
    addNode("mixed", Gpu.T4, Gpu.A100, Gpu.A100, Gpu.A100, Gpu.A100, Gpu.A100, Gpu.A100);
    kafka = starting.join();
    release.apply(
        "{runtimeClass: {create: true}, kafka: {bootstrapServers: '%s'}}"
            .formatted(kafka.bootstrapServers()));
  }

  @AfterAll
  static void stop() {

    release.close();
  }

  @Test
  @Order(1)
  void withEveryReplicaDeadOnlyGpuClaimsWait() {
    release.simulateOutage();

    assertThat(
            api.create(Api.PODS, PodJson.of("nic", 0).claimFrom("nic").json())
                .path("metadata")
                .has("annotations"))
        .isFalse();
    api.create(DraJson.CLAIMS, DraJson.claim("team", DraJson.request(GpuResources.DRIVER, 1)));
    api.create(Api.PODS, vllm("missed").claimFrom("gpus-1").json());

    await()
        .atMost(Chart.LIMIT)
        .until(
            () ->
                !DraJson.claimOf(api, "nic").isEmpty()
                    && api.get("/api/v1/namespaces/default/events")
                        .toString()
                        .contains("FailedResourceClaimCreation"));
    assertThat(DraJson.claimOf(api, "missed")).isEmpty();
    api.delete(Api.PODS + "/nic");
  }

  @Test
  @Order(2)
  void theClaimOfAPodThatMissedTheWebhookIsStillNarrowed() {
    api.create(
        Release.OBJECTS + "/persistentvolumeclaims",
        Api.yaml(
            "{metadata: {name: data-gpu-usher-0}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}}"));
    replica = new Replica(release, "gpu-usher-0").launch().awaitReady();
    BundledScheduler.start(release);
    // Any change to the pod makes the claim controller retry at once.
    await()
        .atMost(Chart.LIMIT)
        .until(
            () -> {
              api.patch(
                  Api.PODS + "/missed",
                  "metadata: {labels: {tried: '%d'}}".formatted(System.nanoTime()));
              return !DraJson.claimOf(api, "missed").isEmpty();
            });

    assertThat(requestOf("missed").at("/exactly/selectors").toString()).contains("memory");
    api.delete(Api.PODS + "/missed");
    await()
        .atMost(Chart.LIMIT)
        .until(
            () ->
                release
                    .dryRun("default", PodJson.of("p", 1))
                    .body()
                    .at("/spec/schedulerName")
                    .asString("")
                    .equals(Chart.NAME));
  }

  @Test
  @Order(3)
  void anUnannotatedVllmPodGetsTheA100AndItsEventsNameIt() {
    JsonNode pod = release.place(vllm("llama").claimFrom("gpus-1"));

    assertThat(DraJson.devicesOf(api, "llama")).containsExactly("gpu-1");
    assertThat(pod.path("spec").propertyNames()).doesNotContain("runtimeClassName", "affinity");
    assertThat(pod.at("/metadata/annotations").toString()).contains("min-gpu-memory");
    api.delete(Api.PODS + "/llama");
    List<JsonNode> events = records().await(Records.uidOf(pod), "released");
    assertThat(Records.verbs(events))
        .containsSubsequence("observed", "placed", "allocated", "released");
    JsonNode released = events.get(events.size() - 1).path("data");
    assertThat(released.path("model").asString()).isEqualTo(Gpu.A100.product());
    assertThat(released.at("/claimedDevices/0/uuid").asString())
        .isEqualTo(
            DraJson.slice("mixed", List.of(Gpu.T4, Gpu.A100))
                .at("/spec/devices/1/attributes/uuid/string")
                .asString());
  }

  @Test
  @Order(4)
  void everyAlternativeIsNarrowedAndAnAdminsClaimIsNot() {
    api.patch(
        Api.NAMESPACES + "/default",
        "metadata: {labels: {resource.kubernetes.io/admin-access: 'true'}}");
    String alternatives =
        "{name: gpu, firstAvailable: [{name: two, deviceClassName: gpu.nvidia.com, count: 9}, {name: one, deviceClassName: gpu.nvidia.com}]}";
    String monitor = "{name: all, exactly: {deviceClassName: gpu.nvidia.com, adminAccess: true}}";
    // As under Helm, the template comes after its pod.
    var placed =
        CompletableFuture.supplyAsync(() -> release.place(vllm("either").claimFrom("either")));
    api.create(DraJson.TEMPLATES, DraJson.template("either", alternatives + ", " + monitor));
    placed.join();

    JsonNode requests = claimOf("either").at("/spec/devices/requests");
    assertThat(requests.at("/1/exactly").has("selectors")).isFalse();
    assertThat(requests.at("/0/firstAvailable")).hasSize(2).allMatch(it -> it.has("selectors"));
    assertThat(DraJson.devicesOf(api, "either")).containsExactly("gpu-1", "gpu-0");
  }

  @Test
  @Order(5)
  void aDoubtedGpuIsTakenOnlyWhenNoOtherIsFree() {
    addNode(
        "old-and-new",
        new Gpu("Tesla V100-SXM2-32GB", "7.0.0", 32768, "570.133.20", "12.8.0"),
        Gpu.A100);
    for (String name : List.of("first", "second")) {
      release.place(
          PodJson.of(name, 0)
              .claimFrom("gpus-1")
              .spec("nodeSelector: {kubernetes.io/hostname: old-and-new}"));
    }

    assertThat(DraJson.devicesOf(api, "first")).containsExactly("gpu-1");
    assertThat(DraJson.devicesOf(api, "second")).containsExactly("gpu-0");
  }

  @Test
  @Order(6)
  void aPodThatFitsNowhereSaysWhyAndBindsOnceASliceFits() {
    api.create(Api.NODES, NodeJson.unlabelled("hopper", 0).json());
    Api.Answer created =
        api.send(
            "POST",
            Api.PODS,
            PodJson.of("cuda13", 0)
                .image("pytorch/pytorch:2.9.0-cuda13.0-cudnn9-runtime")
                .claimFrom("gpus-1")
                .json());

    assertThat(created.warnings().toString()).contains("no node fits today", "DriverTooOld");
    await()
        .atMost(Chart.LIMIT)
        .until(
            () ->
                api.get("/api/v1/namespaces/default/events?fieldSelector=reason=GpuNeedsUnmet")
                    .toString()
                    .contains("DriverTooOld"));
    assertThat(usher("explain", "cuda13").out()).contains("DriverTooOld");
    long start = System.nanoTime();
    api.create(DraJson.SLICES, DraJson.slice("hopper", List.of(Gpu.H100)));
    await()
        .atMost(Chart.LIMIT)
        .until(() -> Stage.nodeOf(api.get(Api.PODS + "/cuda13")).equals("hopper"));
    System.out.printf("bound %d ms after its slice%n", (System.nanoTime() - start) / 1_000_000);
  }

  @Test
  @Order(7)
  void aStandaloneClaimWaitsForTheSelectorThatExplainPrintsAndIsBilledOnce() {
    api.create(Api.PODS, vllm("refused").claim("team").json());
    await()
        .atMost(Chart.LIMIT)
        .until(
            () ->
                api.get(Api.PODS + "/refused")
                    .path("status")
                    .toString()
                    .contains("a GPU that the pod may be given"));
    String selector =
        Json.read(usher("explain", "refused", "-o", "json").out())
            .node()
            .findValue("deviceSelector")
            .asString();
    assertThat(claimOf("refused").path("spec").toString()).doesNotContain("selectors");

    ObjectNode claim = DraJson.claim("narrowed", DraJson.request(GpuResources.DRIVER, 1));
    claim
        .withArray("/spec/devices/requests/0/exactly/selectors")
        .addObject()
        .putObject("cel")
        .put("expression", selector);
    api.create(DraJson.CLAIMS, claim);
    List<String> uids =
        Stream.of("a", "b")
            .map(
                name ->
                    Records.uidOf(
                        release.place(vllm(name).label("team", "shared").claim("narrowed"))))
            .toList();
    assertThat(DraJson.devicesOf(api, "b")).singleElement().isNotEqualTo("gpu-0");
    await().until(() -> Metrics.sum(replica, "usher_pods{state=\"placed\"}") == 6);
    assertThat(Metrics.sum(replica, "usher_namespace_gpus_held"))
        .as("six pods, of which two share")
        .isEqualTo(5);
    Instant both = Instant.now();
    await().until(() -> Instant.now().isAfter(both.plusSeconds(2)));
    Stream.of("a", "b", "refused").forEach(name -> api.delete(Api.PODS + "/" + name));

    List<JsonNode> ends =
        uids.stream()
            .map(uid -> records().await(uid, "released"))
            .map(events -> events.get(events.size() - 1).path("data"))
            .toList();
    long held =
        Duration.between(
                Instant.parse(ends.get(0).path("placedAt").asString()),
                Instant.parse(ends.get(1).path("releasedAt").asString()))
            .toSeconds();
    assertThat(
            usher(
                    "events",
                    "--usage",
                    "--by",
                    "label:team",
                    "-o",
                    "csv",
                    "--bootstrap-servers",
                    kafka.bootstrapServers())
                .orThrow()
                .lines())
        .filteredOn(line -> line.startsWith("shared,"))
        .singleElement()
        .asString()
        .startsWith("shared,2,")
        .endsWith("," + held);
  }

  @Test
  @Order(8)
  void theExtendedResourceGoesOnlyWhereAnyGpuWouldDo() {
    addNode("ampere", Gpu.A100);
    JsonNode pod = release.place(vllm("plain").limit(GpuResources.WHOLE, 1));

    assertThat(Stage.nodeOf(pod)).isEqualTo("ampere");
    List<JsonNode> events = records().await(Records.uidOf(pod), "allocated");
    assertThat(events.get(events.size() - 1).path("data").toString())
        .contains("\"resource\":\"nvidia.com/gpu\"", "gpu-0");
  }

  @Test
  @Order(9)
  void doctorTheConsoleAndAReplaySeeThemAndNothingWasLogged() {
    assertThat(usher("doctor").out())
        .contains(Gpu.H100.product())
        .doesNotContain("NoAllocatableGpus", "LabelsMissing", "EnforceWouldRefuse");
    assertThat(
            usher("simulate", "--policy", "usher", "--scenario", "fill", "--seeds", "1").orThrow())
        .contains("usher");
    URI node =
        URI.create("http://%s:%d/api/nodes/hopper".formatted(Loopback.HOST, replica.consolePort()));
    assertThat(
            Json.read(
                    Http.send(HttpClient.newHttpClient(), HttpRequest.newBuilder(node).build())
                        .body())
                .node()
                .at("/devices/0/pod")
                .asString())
        .isEqualTo("default/cuda13");
    assertThat(replica.process().log()).doesNotContain("\"WARN\"", "\"ERROR\"");
  }

  @Test
  @Order(10)
  void withoutTheRightsAReplicaWorksAsWithoutDra() {
    replica.crash();
    release.apply("{config: {deviceClasses: []}}");
    Replica plain = new Replica(release).launch().awaitReady();

    await()
        .until(
            () ->
                release
                    .dryRun("default", PodJson.of("p", 1))
                    .body()
                    .path("spec")
                    .has("tolerations"));
    assertThat(Metrics.sum(plain, "usher_gpus")).isZero();
    assertThat(plain.process().log()).doesNotContain("\"WARN\"", "\"ERROR\"");
  }

  private static void addNode(String name, Gpu... gpus) {
    ObjectNode node = NodeJson.unlabelled(name, 0).json();
    Stream.of("capacity", "allocatable")
        .forEach(it -> node.withObject("/status/" + it).remove(GpuResources.WHOLE));
    api.create(Api.NODES, node);
    api.create(DraJson.SLICES, DraJson.slice(name, List.of(gpus)));
  }

  private static PodJson vllm(String name) {
    return PodJson.of(name, 0)
        .image("vllm/vllm-openai:v0.8.5")
        .args("--model", "meta-llama/Llama-3.1-8B-Instruct");
  }

  private static JsonNode claimOf(String pod) {
    return api.get(DraJson.CLAIMS + "/" + DraJson.claimOf(api, pod));
  }

  private static JsonNode requestOf(String pod) {
    return claimOf(pod).at("/spec/devices/requests/0");
  }

  private static Records records() {
    return new Records(kafka, "gpu-usher.placements");
  }

  private static Command.Result usher(Object... arguments) {
    return ShippedJar.command()
        .with(arguments)
        .env("KUBECONFIG", release.plane.kubeconfig())
        .run(Chart.LIMIT);
  }
}
