package io.gpuusher.e2e.failures;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.LessonsJson;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.learning.StoredLessons;
import io.gpuusher.e2e.images.Pusher;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.Http;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.CertifiedKey;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Kafka;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.Registry;
import io.gpuusher.sandbox.Tool;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The real API server and scheduler. The test writes the kubelet's statuses, and serves its logs.
 */
class FailuresIT {
  private static final String KERNEL =
      "RuntimeError: CUDA error: no kernel image is available for execution on the device";
  private static final String SECRET = "hunter2";
  private static final String LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
  private static final String STORE = LEASES + "/" + LessonsJson.LEASE;
  private static final String EVENTS = "/api/v1/namespaces/default/events";
  private static final Duration LIMIT = Duration.ofMinutes(1);
  private static final List<String> logsRead = new CopyOnWriteArrayList<>();

  private static Stage stage;
  private static Api api;
  private static Vertx vertx;
  private static int kubeletPort;

  @BeforeAll
  static void start() {
    stage = Stage.start("");
    EventPolicy.install(stage);
    api = stage.api();
    api.create(Api.RUNTIME_CLASSES, Api.yaml("{metadata: {name: nvidia}, handler: nvidia}"));
    api.create(Api.NAMESPACES, Api.yaml("metadata: {name: other}"));
    CertifiedKey key = stage.sandbox().authority().server();
    vertx = Vertx.vertx();
    kubeletPort =
        vertx
            .createHttpServer(Http.serving(key))
            .requestHandler(
                request -> {
                  logsRead.add(request.uri());
                  request
                      .response()
                      .end(
                          request.path().contains("/logged")
                              ? "token=" + SECRET + "\n" + KERNEL + " " + SECRET + "\n"
                              : "");
                })
            .listen(0, Loopback.HOST)
            .await()
            .actualPort();
  }

  @AfterAll
  static void stop() {
    vertx.close().await();
    stage.close();
  }

  @BeforeEach
  void addNodes() {
    stage.addNodes(
        served(NodeJson.t4("t4", 100)),
        served(NodeJson.t4("t4-b", 4)),
        served(NodeJson.a100("a100", 4)));
  }

  @AfterEach
  void clear() {
    api.delete(Api.pods("other"));
    stage.clear();
    api.delete(LEASES);
    api.delete(EVENTS);
    logsRead.clear();
    awaitLessons(0);
  }

  @Test
  void aCrashKeepsTheSameContainerOffThatModelUntilItIsForgotten() {
    crash(app("logged"), "t4", "");

    assertThat(event("logged", "GpuFailure"))
        .contains("cause: no-kernel-image, blame: gpu", "keep off Tesla-T4");
    assertThat(logsRead).singleElement().asString().contains("previous=true", "tailLines=200");
    assertThat(api.get(EVENTS) + " " + api.get(STORE) + stage.usher().process().log())
        .doesNotContain(SECRET);
    awaitLog("a lesson was learned");
    restart("");
    assertThat(stage.place(app("next"))).isEqualTo("a100");
    assertThat(
            stage
                .dryRun(app("unseen").spec("schedulerName: another"))
                .body()
                .at("/spec/affinity")
                .toString())
        .contains("Tesla-T4");
    assertThat(stage.place(on("t4-b", app("changed").args("--fixed")))).isEqualTo("t4-b");
    assertThat(placeInOther(on("t4-b", app("theirs")))).isEqualTo("t4-b");
    assertThat(stage.place(on("t4-b", app("pinned")))).isEqualTo("t4-b");
    fill("a100", 3);
    assertThat(stage.place(app("held"))).isEmpty();

    String id =
        Json.read(usher("failures", "-o", "json").orThrow())
            .get("lessons")
            .item(0)
            .get("id")
            .text();
    assertThat(event("held", "GpuNeedsUnmet"))
        .contains("FailedHereBefore", "kubectl set env", "--forget " + id);
    assertThat(usher("failures").orThrow()).contains(id, "default/logged");
    assertThat(usher("doctor").out()).contains("FailedHereBefore", id);
    assertThat(usher("failures", "--forget", "nope").exitCode()).isEqualTo(2);
    api.delete(Api.PODS + "/logged");
    usher("failures", "--forget", id).orThrow();
    Wait.until(
        "the pod is placed", () -> Stage.nodeOf(api.get(Api.PODS + "/held")).startsWith("t4"));
    awaitLog("a lesson was lifted");
  }

  @Test
  void aNodeWithoutTheHandlerIsClosedToAllAndThenTriedAgain() throws IOException {
    fill("t4-b", 4);
    fill("a100", 4);
    stage.place(on("t4", app("stuck")));
    api.patch(
        Api.PODS + "/stuck/status",
        "status: {containerStatuses: [{name: main, state: {waiting: {reason: ContainerCreating}}}]}");
    ObjectNode report =
        Api.yaml(
            """
            {apiVersion: v1, kind: Event, metadata: {name: sandbox}, reason: FailedCreatePodSandBox,
             source: {component: kubelet, host: t4}, involvedObject: {kind: Pod, namespace: default, name: stuck, uid: "%s"},
             message: 'failed to get sandbox runtime: no runtime for "nvidia" is configured'}"""
                .formatted(api.get(Api.PODS + "/stuck").at("/metadata/uid").asString()));
    assertThatATenantCannotForge(report);
    api.create(EVENTS, report);

    assertThat(event("stuck", "GpuFailure")).contains("no-runtime-handler", "blame: node");
    awaitLessons(1);
    assertThat(placeInOther(app("theirs"))).isEmpty();
    assertThat(api.get(Api.pods("other") + "/theirs").toString()).contains("GpuRuntimeBroken");
    api.delete(Api.PODS + "/stuck");
    backdateLessons(Duration.ofSeconds(28));
    Wait.until(
        "the pod is placed",
        () -> Stage.nodeOf(api.get(Api.pods("other") + "/theirs")).equals("t4"));
    awaitLog("its node is tried again");
    api.patch(Api.NODES + "/t4/status", "status: {nodeInfo: {bootID: second}}");
    awaitLessons(0);
    awaitLog("a lesson ended");
  }

  @Test
  void runningOutOfMemoryDoubtsAtFirstAndRefusesAfterARestart() {
    crash(app("first"), "t4", "CUDA out of memory");
    assertThat(event("first", "GpuFailure")).contains("try Tesla-T4", "kubectl rollout restart");
    awaitLessons(1);
    assertThat(stage.place(app("next"))).isEqualTo("a100");
    fill("a100", 3);
    assertThat(stage.place(app("doubted"))).startsWith("t4");

    Wait.until(
        "the restart has failed too",
        () -> {
          setCrashed(Api.PODS + "/first", "CUDA out of memory", "");
          return stage.usher().process().log().contains("a lesson was confirmed");
        });
    assertThat(stage.place(app("refused"))).isEmpty();
  }

  @Test
  void historyOutlivesItsPodAndEveryReplica() {
    Function<String, PodJson> revision =
        hash ->
            app("web-" + hash)
                .args(hash)
                .label("pod-template-hash", hash)
                .owner("apps/v1", "ReplicaSet", "web-" + hash);
    stage.submit(revision.apply("old").spec("nodeName: a100"));
    api.patch(
        Api.PODS + "/web-old/status",
        "status: {phase: Running, containerStatuses: [{name: main, ready: true, state: {running: {startedAt: '%s'}}}]}"
            .formatted(Instant.now().minusSeconds(601).truncatedTo(ChronoUnit.SECONDS)));
    Wait.until("it is saved", () -> !api.list(LEASES).isEmpty() && stored().history().size() == 1);
    JsonNode store = api.get(STORE);

    stage.usher().process().stop();
    api.delete(Api.PODS + "/web-old");
    stage.usher().start();

    assertThat(stage.place(app("stranger"))).startsWith("t4");
    assertThat(stage.place(revision.apply("new"))).isEqualTo("a100");
    assertThat(api.get(STORE)).isEqualTo(store);
  }

  @Test
  void aMeasuredPeakOpensSmallerGpusUntilAPodFailsThere() {
    Function<String, PodJson> replica =
        name -> app(name).args("measured").owner("apps/v1", "StatefulSet", "measured");
    stage.submit(replica.apply("first").spec("nodeName: a100"));
    api.patch(
        Api.PODS + "/first/status",
        "status: {phase: Running, containerStatuses: [{name: main, ready: true, state: {running: {startedAt: '%s'}}}]}"
            .formatted(Instant.now().minusSeconds(3600).truncatedTo(ChronoUnit.SECONDS)));
    Wait.until("it ran well", () -> asksFor(replica.apply("probe"), "\"history\""));
    assertThat(stage.place(replica.apply("unmeasured"))).isEqualTo("a100");

    api.patch(
        Api.NODES + "/a100",
        """
        metadata: {annotations: {gpu-usher.io/devices: '[{"index":0,"pod":"default/first","peakMemoryMiB":8192},
          {"index":1},{"index":2},{"index":3}]'}}""");
    Wait.until("the peak counts", () -> asksFor(replica.apply("probe"), "11Gi"));
    assertThat(stage.place(replica.apply("measured"))).startsWith("t4");

    // The error is one that Usher does not recognise, so no lesson keeps the next pod away.
    setCrashed(Api.PODS + "/measured", "allocation failed", "");
    Wait.until("the peak is disproved", () -> !asksFor(replica.apply("probe"), "11Gi"));
    assertThat(stage.place(replica.apply("after"))).isEqualTo("a100");
  }

  private static boolean asksFor(PodJson pod, String text) {
    return stage
        .dryRun(pod)
        .body()
        .at("/metadata/annotations")
        .path("status.gpu-usher.io/needs")
        .asString("")
        .contains(text);
  }

  @Test
  void aLaterStoreIsLeftAloneAndLessonsStayInMemory() {
    JsonNode later =
        api.create(
            LEASES,
            Api.yaml(
                "metadata: {name: %s, annotations: {%s: '{\"version\": 3}'}}"
                    .formatted(LessonsJson.LEASE, LessonsJson.ANNOTATION)));
    crash(app("first"), "t4", KERNEL);
    awaitLessons(1);

    assertThat(stage.place(app("next"))).isEqualTo("a100");
    assertThat(api.get(STORE)).isEqualTo(later);
    assertThat(stage.usher().metric("usher_failures_durable")).isZero();
    assertThat(usher("failures").err()).contains("version 3");
    api.delete(STORE);
    Wait.until("the store serves again", () -> stage.usher().metric("usher_failures_durable") == 1);
  }

  @Test
  void withoutTheRightToTheStoreLessonsStayInMemoryUntilItIsBack() {
    Path kubeconfig =
        userWith(
            "no-store",
            """
            {apiGroups: ['*'], resources: ['*'], verbs: [list, watch]},
            {apiGroups: [''], resources: [events, pods/log], verbs: [get, create]}""");
    stage.usher().process().stop();
    stage.usher().launch(it -> it.env("KUBECONFIG", kubeconfig)).awaitReady(stage.usher()::isReady);
    crash(app("first"), "t4", KERNEL);
    awaitLessons(1);
    crash(app("second").args("other"), "t4", KERNEL);
    awaitLessons(2);

    assertThat(stage.place(app("next"))).isEqualTo("a100");
    assertThat(api.list(LEASES)).isEmpty();
    assertThat(stage.usher().metric("usher_failures_durable")).isZero();
    assertThat(stage.usher().process().log()).containsOnlyOnce("kept only in memory");

    api.patch(
        "/apis/rbac.authorization.k8s.io/v1/clusterroles/no-store",
        "rules: [{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]");
    Wait.until("they are saved", () -> stage.usher().metric("usher_failures_durable") == 1);
    assertThat(stored().lessons()).hasSize(2);
    api.delete(Api.PODS);
    restart("");
  }

  @Test
  void aFixUnderTheSameTagFreesAWaitingPod() {
    Registry registry = stage.sandbox().startRegistry();
    restart("images: {registries: ['http://" + registry.address() + "']}");
    var pusher = new Pusher(registry.address(), "app", "");
    String repository = registry.address() + "/app";
    String broken =
        pusher.image(Pusher.Format.OCI, "1", "amd64", List.of()).path("digest").asString();
    stage.submit(app("first").image(repository + ":1").spec("nodeName: t4"));
    setCrashed(Api.PODS + "/first", KERNEL, repository + "@" + broken);
    awaitLessons(1);
    fill("a100", 4);
    assertThat(stage.place(app("next").image(repository + ":1"))).isEmpty();
    Wait.until(
        "the registry is asked", () -> registry.log().contains("GET /v2/app/manifests/" + broken));
    assertThat(event("next", "GpuNeedsUnmet")).contains("FailedHereBefore");
    assertThat(stage.usher().metric("usher_failures_lessons")).isOne();

    pusher.image(Pusher.Format.OCI, "1", "amd64", List.of("FIXED=1"));
    Wait.until(
        "the pod is placed", () -> Stage.nodeOf(api.get(Api.PODS + "/next")).startsWith("t4"));
  }

  @Test
  void reportOnlyTellsAndMoveEvictsOnceWhenTheBudgetAllows() {
    restart("failures: {action: report, readLogs: false}");
    String budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
    api.create(budgets, Api.yaml("{metadata: {name: all}, spec: {minAvailable: 1, selector: {}}}"));
    api.patch(
        budgets + "/all/status",
        "status: {observedGeneration: 1, desiredHealthy: 1, expectedPods: 2}");
    crash(app("first").owner("apps/v1", "ReplicaSet", "app"), "t4", KERNEL);
    assertThat(event("first", "GpuFailure")).doesNotContain("keep off");
    awaitLessons(1);
    assertThat(stage.place(app("next"))).startsWith("t4");
    assertThat(logsRead).isEmpty();

    crash(app("second").owner("apps/v1", "ReplicaSet", "app"), "t4", KERNEL);
    restart("failures: {action: move}");
    Wait.until(
        "both are examined", () -> stage.usher().metric("usher_failures_recognised_total") == 2);
    assertThat(usher("failures", "-o", "json").orThrow()).containsPattern("\"moved\" ?: false");
    assertThat(isEvicted("first")).isFalse();
    api.delete(budgets);
    Wait.until("the pod is evicted", () -> isEvicted("first"));
    assertThat(usher("failures", "-o", "json").orThrow()).containsPattern("\"moved\" ?: true");
    assertThat(isEvicted("second")).isFalse();
    restart("");
  }

  @Test
  void kafkaHearsOfAFailureOnce() {
    Kafka kafka = stage.sandbox().startKafka();
    restart("events: {kafka: {bootstrap.servers: '" + kafka.bootstrapServers() + "'}}");
    crash(app("logged"), "t4", "");
    Wait.until(
        "the pod has the condition",
        () -> api.get(Api.PODS + "/logged").toString().contains(GpuContainers.CONDITION));
    api.patch(Api.PODS + "/logged", "metadata: {labels: {changed: again}}");
    api.delete(Api.PODS + "/logged");

    Supplier<String> events =
        () -> usher("events", "--no-follow", "--config", stage.usher().configFile()).out();
    Wait.until("the release is published", () -> events.get().contains("pod.released"));
    assertThat(events.get())
        .containsOnlyOnce("pod.failed")
        .contains("no-kernel-image on t4, blame gpu")
        .doesNotContain(SECRET);
    restart("");
  }

  private static void assertThatATenantCannotForge(ObjectNode report) throws IOException {
    Path tenant = userWith("tenant", "{apiGroups: ['*'], resources: [pods, events], verbs: ['*']}");
    Path file = stage.sandbox().newFolder("event").resolve("event.json");
    Command kubectl = Tool.KUBECTL.command("--kubeconfig", tenant, "--cache-dir", file.getParent());
    Command create = kubectl.with("create", "--validate=false", "-f", file);
    Files.writeString(file, report.toString());
    Wait.until(
        "the policy refuses it",
        () -> create.with("--dry-run=server").run(LIMIT).err().contains("only those who may"));

    Files.writeString(file, report.deepCopy().put("reason", "Other").toString());
    create.run(LIMIT).orThrow();
    for (String resource : List.of("events", "events.events.k8s.io")) {
      String patch = "{\"reason\": \"FailedCreatePodSandBox\"}";
      assertThat(kubectl.with("patch", resource, "sandbox", "-p", patch).run(LIMIT).exitCode())
          .isOne();
    }
    api.delete(EVENTS + "/sandbox");
  }

  /** The kubeconfig of a user with these rules in every namespace. */
  private static Path userWith(String name, String rules) {
    String rbac = "/apis/rbac.authorization.k8s.io/v1/";
    api.create(
        rbac + "clusterroles",
        Api.yaml("{metadata: {name: %s}, rules: [%s]}".formatted(name, rules)));
    api.create(
        rbac + "clusterrolebindings",
        Api.yaml(
            "{metadata: {name: %1$s}, roleRef: {kind: ClusterRole, name: %1$s}, subjects: [{kind: ServiceAccount, namespace: default, name: %1$s}]}"
                .formatted(name)));
    String accounts = Api.NAMESPACES + "/default/serviceaccounts";
    api.create(accounts, Api.yaml("metadata: {name: " + name + "}"));
    JsonNode issued = api.create(accounts + "/" + name + "/token", Api.yaml("spec: {}"));
    return stage.plane().kubeconfig(issued.at("/status/token").asString());
  }

  /** A lesson refuses a node only while the pod has another to wait for. */
  private static void fill(String node, int gpus) {
    stage.submit(PodJson.of("fills-" + node, gpus).spec("nodeName: " + node));
  }

  private static StoredLessons stored() {
    return LessonsJson.read(
        api.get(STORE).at("/metadata/annotations").path(LessonsJson.ANNOTATION).asString());
  }

  private static void backdateLessons(Duration by) {
    StoredLessons learned = stored();
    Instant time = learned.lessons().get(0).witness().time();
    ObjectNode patch = Json.object();
    patch
        .withObject("/metadata/annotations")
        .put(
            LessonsJson.ANNOTATION,
            LessonsJson.write(learned).replace(time.toString(), time.minus(by).toString()));
    api.patch(STORE, patch.toString());
  }

  private static void awaitLog(String text) {
    Wait.until("the log says " + text, () -> stage.usher().process().log().contains(text));
  }

  private static boolean isEvicted(String pod) {
    return api.get(Api.PODS + "/" + pod).path("metadata").has("deletionTimestamp");
  }

  private static NodeJson served(NodeJson node) {
    node.json()
        .withObjectProperty("status")
        .setAll(
            Api.yaml(
                "{addresses: [{type: InternalIP, address: %s}], daemonEndpoints: {kubeletEndpoint: {Port: %d}}}"
                    .formatted(Loopback.HOST, kubeletPort)));
    return node;
  }

  private static PodJson app(String name) {
    return PodJson.of(name, 1).env("MODE", "serve");
  }

  private static PodJson on(String node, PodJson pod) {
    return pod.spec("nodeSelector: {kubernetes.io/hostname: " + node + "}");
  }

  private static String placeInOther(PodJson pod) {
    String path =
        Api.pods("other")
            + "/"
            + api.create(Api.pods("other"), pod.json()).at("/metadata/name").asString();
    Wait.until("the scheduler has tried it", () -> Stage.isDecided(api.get(path)));
    return Stage.nodeOf(api.get(path));
  }

  private static void crash(PodJson pod, String node, String message) {
    String name = stage.submit(pod.spec("nodeName: " + node)).at("/metadata/name").asString();
    setCrashed(Api.PODS + "/" + name, message, "");
  }

  private static void setCrashed(String pod, String message, String imageId) {
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    api.patch(
        pod + "/status",
        """
        status: {phase: Running, containerStatuses: [{name: main, restartCount: 1, state: {waiting: {reason: CrashLoopBackOff}},
          lastState: {terminated: {exitCode: 1, reason: Error, startedAt: "%s", finishedAt: "%s", message: "%s"}}, imageID: "%s"}]}"""
            .formatted(now.minusSeconds(3), now, message, imageId));
  }

  private static String event(String pod, String reason) {
    String path = EVENTS + "?fieldSelector=involvedObject.name=" + pod + ",reason=" + reason;
    Wait.until(pod + " has " + reason, () -> !api.list(path).isEmpty());
    return api.list(path).get(0).path("message").asString();
  }

  private static void awaitLessons(int count) {
    Wait.until(
        "there are " + count + " lessons",
        () -> stage.usher().metric("usher_failures_lessons") == count);
  }

  private static void restart(String settings) {
    stage.usher().process().stop();
    stage.usher().configure(settings);
    stage.usher().start();
  }

  private static Command.Result usher(Object... arguments) {
    return stage.usher().command(arguments).run(LIMIT);
  }
}
