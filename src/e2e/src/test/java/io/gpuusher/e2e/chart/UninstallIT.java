package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.cluster.patch.AffinityRecord;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.AwkwardPods;
import io.gpuusher.e2e.stage.DraJson;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.ShippedJar;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Sandbox;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Tests the manual's two ways to uninstall, with Kubernetes' own controllers owning the pending
 * pods. The bundled scheduler is only a fresh Lease, so pods are routed to it and wait. They all
 * declare bf16, so Usher's affinity keeps them from the T4s, which are all that the cluster has.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class UninstallIT {
  private static final String VALUES =
      "runtimeClass: {create: true}\nconfig: {shutdownDelay: 1}\nwebhook: {timeoutSeconds: 30}\n";
  private static final String JOBS = "/apis/batch/v1/namespaces/default/jobs";
  private static final String APPS = "/apis/apps/v1/namespaces/default";
  private static final String CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
  private static final String OWN_AFFINITY =
      """
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [other]}]
              - matchFields: [{key: metadata.name, operator: In, values: [large]}]
      """;

  private static Release release;
  private static Api api;

  @BeforeAll
  static void start() {
    release = new Release(new Sandbox());
    api = release.api;
    release.plane.startControllers(
        "job", "replicaset", "statefulset", "garbagecollector", "resourceclaim-controller");
    release.plane.startScheduler("profiles: [{schedulerName: default-scheduler}]");
    api.create(Api.NODES, NodeJson.t4("small", 3).json());
    api.create(
        "/apis/coordination.k8s.io/v1/namespaces/" + Chart.NAMESPACE + "/leases",
        Api.yaml(
            "{metadata: {name: gpu-usher-scheduler}, spec: {holderIdentity: a, leaseDurationSeconds: 3600, renewTime: '%s.000000Z'}}"
                .formatted(Instant.now().toString().substring(0, 19))));
  }

  @AfterAll
  static void stop() {
    release.close();
  }

  @Test
  @Order(1)
  void theEmergencySwitchFreesWaitingPodsWithoutAnyReplica() {
    Replica replica = install();
    api.create(APPS + "/replicasets", workload("early", unfit("")));
    api.create(JOBS, job("early-job"));
    api.create(Api.PODS, unfit("early-bare").json());
    awaitPods(3);
    replica.crash();
    await().atMost(Chart.LIMIT).until(() -> release.dryRun("default", unfit("p")).status() == 403);

    String out =
        usher(Chart.commands("tasks/operations.md", "./usher reschedule").get(0)).orThrow();

    assertThat(out).contains("ReplicaSet early makes another, without the runtime class nvidia");
    await()
        .atMost(Chart.LIMIT)
        .untilAsserted(
            () ->
                assertThat(api.list(Api.PODS))
                    .extracting(Stage::nodeOf)
                    .containsExactly("small", "small", "small"));
    assertThat(release.dryRun("default", unfit("later")).message()).isEmpty();
  }

  @Test
  @Order(2)
  void afterAnUninstallNoPodWaitsForAnythingThatUsherWrote() {
    List<String> running = uids();
    Replica routing = install();
    createWaitingPods();
    List<List<String>> manual = Chart.commands("getting-started/install.md", "./usher reschedule");

    Command.Result listed = usher(manual.get(0));
    assertThat(listed.exitCode()).isEqualTo(1);
    assertThat(listed.out().replaceAll("-[a-z0-9]{5}:", ":"))
        .isEqualTo(
            """
            Cannot be saved, and left waiting:
              default/named: ReplicaSet named names the scheduler itself; change that
            Cannot be saved; --force deletes them:
              default/step: Workflow flow may count a deleted pod as failed
            Can be saved:
              Job default/queued: its template loses the affinity that Usher added
              default/job: Job job makes another
              default/replicas: ReplicaSet replicas makes another
              default/set-0: StatefulSet set makes another
              default/bare: is created again under its name
              default/claiming: is created again under its name
              default/of-volcano: is created again under its name
              default/unrecorded: is created again under its name
            """);
    List<String> before = uids();
    assertThat(usher(manual.get(1)).err()).contains("nothing was changed", "leaving.yaml");
    assertThat(uids()).isEqualTo(before);

    api.delete(APPS + "/replicasets/named");
    helm(
        Chart.commands(
                "getting-started/install.md",
                "helm upgrade gpu-usher charts/gpu-usher -n gpu-usher --reset-then-reuse-values --values")
            .get(0));
    routing.crash();
    new Replica(release).launch().awaitReady();
    usher(manual.get(1)).orThrow();
    helm(Chart.commands("getting-started/install.md", "helm uninstall").get(0));

    api.create(Api.NODES, NodeJson.t4("large", 6).json());
    api.patch(JOBS + "/queued", "spec: {suspend: false}");
    await()
        .atMost(Chart.LIMIT)
        .untilAsserted(
            () ->
                assertThat(api.list(Api.PODS))
                    .filteredOn(pod -> !running.contains(pod.at("/metadata/uid").asString()))
                    .extracting(UninstallIT::summary)
                    .containsExactlyInAnyOrder(
                        "job on large under nvidia",
                        "replicas on large under nvidia",
                        "set on large under nvidia",
                        "bare on large under nvidia",
                        "unrecorded on large under nvidia",
                        "queued on large under ",
                        "claiming on dra under ",
                        "of-volcano on  under nvidia"));
    assertThat(uids()).containsAll(running);
    assertThat(api.get(JOBS + "/job").path("status").propertyNames())
        .contains("active")
        .doesNotContain("failed", "conditions");
    assertThat(api.get(Api.PODS + "/bare").at("/spec/affinity").findValue("nodeSelectorTerms"))
        .isEqualTo(Api.yaml(OWN_AFFINITY).findValue("nodeSelectorTerms"));
    JsonNode foreign = api.get(Api.PODS + "/of-volcano").path("spec");
    assertThat(foreign.path("schedulerName").asString()).isEqualTo("volcano");
    assertThat(foreign.findValues("nodeSelectorTerms")).isEmpty();
    assertThat(api.send("GET", CONFIG_MAPS + "/of-bare", null).status()).isEqualTo(200);
  }

  /** Installs or upgrades, and returns a replica that routes pods. */
  private static Replica install() {
    release.apply(VALUES);
    Replica replica = new Replica(release).launch().awaitReady();
    release.awaitStarted();
    await()
        .atMost(Chart.LIMIT)
        .until(() -> isRouted(release.dryRun("default", unfit("probe")).body()));
    return replica;
  }

  private static void createWaitingPods() {
    DraJson.install(api);
    api.create(Api.NODES, NodeJson.unlabelled("dra", 0).json());
    api.create(DraJson.SLICES, DraJson.slice("dra", List.of(DraJson.Gpu.T4)));
    api.create(
        Api.PODS,
        PodJson.of("claiming", 0)
            .label("app", "claiming")
            .needs("features", "bf16")
            .claimFrom("gpus-1")
            .json());
    api.create(JOBS, job("job"));
    ObjectNode queued = job("queued");
    queued.withObject("/metadata/labels").put("kueue.x-k8s.io/queue-name", "a");
    queued.withObject("/spec").put("suspend", true);
    assertThat(api.create(JOBS, queued).findValues("nodeSelectorTerms")).isNotEmpty();
    api.create(APPS + "/replicasets", workload("replicas", unfit("")));
    api.create(APPS + "/statefulsets", workload("set", unfit("")));
    api.create(
        APPS + "/replicasets", workload("named", unfit("").spec("schedulerName: gpu-usher")));
    api.create(Api.PODS, unfit("step").owner("example.test/v1", "Workflow", "flow").json());
    api.create(Api.PODS, unfit("of-volcano").spec("schedulerName: volcano").json());
    // Make this pod look like one that release 0.2.0 admitted.
    api.create(Api.PODS, unfit("unrecorded").json());
    api.patch(
        Api.PODS + "/unrecorded",
        "metadata: {annotations: {%s: null}}".formatted(AffinityRecord.ANNOTATION));
    JsonNode bare = api.create(Api.PODS, unfit("bare").spec(OWN_AFFINITY).json());
    assertThat(api.patchText(Api.PODS + "/bare", AwkwardPods.deepManagedFields()))
        .contains("\"f:a\":{".repeat(600));
    api.create(
        CONFIG_MAPS,
        Api.yaml(
            "metadata: {name: of-bare, ownerReferences: [{apiVersion: v1, kind: Pod, name: bare, uid: %s}]}"
                .formatted(bare.at("/metadata/uid"))));
    awaitPods(3 + 9);
    await().atMost(Chart.LIMIT).until(() -> !DraJson.claimOf(api, "claiming").isEmpty());
  }

  private static void awaitPods(int count) {
    await().atMost(Chart.LIMIT).untilAsserted(() -> assertThat(api.list(Api.PODS)).hasSize(count));
  }

  private static PodJson unfit(String name) {
    return PodJson.of(name, 1).label("app", name).needs("features", "bf16");
  }

  private static String summary(JsonNode pod) {
    return "%s on %s under %s"
        .formatted(
            pod.at("/metadata/labels/app").asString(),
            Stage.nodeOf(pod),
            pod.at("/spec/runtimeClassName").asString(""));
  }

  /** Returns a Job that fails with its first failed pod. */
  private static ObjectNode job(String name) {
    ObjectNode job = workload(name, unfit("").spec("restartPolicy: Never"));
    job.withObjectProperty("spec").put("backoffLimit", 0).remove("selector");
    return job;
  }

  /** No Deployment becomes ready without a kubelet, so Helm does not wait. */
  private static void helm(List<String> words) {
    release
        .plane
        .helm()
        .withAll(words.stream().skip(1).filter(word -> !word.equals("--wait")).toList())
        .in(Chart.ROOT)
        .run(Chart.LIMIT)
        .orThrow();
  }

  private static ObjectNode workload(String name, PodJson pod) {
    ObjectNode workload =
        Api.yaml(
            "{metadata: {name: %1$s}, spec: {selector: {matchLabels: {app: %1$s}}}}"
                .formatted(name));
    workload
        .withObjectProperty("spec")
        .set("template", pod.label("app", name).json().retain("metadata", "spec"));
    return workload;
  }

  private static boolean isRouted(JsonNode pod) {
    return pod.at("/spec/schedulerName").asString("").equals("gpu-usher");
  }

  private static List<String> uids() {
    return api.list(Api.PODS).stream().map(pod -> pod.at("/metadata/uid").asString()).toList();
  }

  private static Command.Result usher(List<String> words) {
    return ShippedJar.command()
        .withAll(words.subList(1, words.size()))
        .env("KUBECONFIG", release.plane.kubeconfig())
        .run(Chart.LIMIT.multipliedBy(2));
  }
}
