package io.gpuusher.e2e.placement;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.defrag.Hold;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Schedulers;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Command;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Runs {@code usher defrag --apply} against the real scheduler and the real controllers of
 * ReplicaSets, StatefulSets, disruption budgets and quotas. Only the kubelet is a stand-in.
 */
class DefragIT {
  private static final Duration LIMIT = Duration.ofMinutes(3);
  private static final String APPS = "/apis/apps/v1/namespaces/default/";
  private static final String BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
  private static final String QUOTAS = "/api/v1/namespaces/default/resourcequotas";

  /**
   * A scheduler without the extender. Its pods also bypass the webhook, as if Usher were absent.
   */
  private static final String STOCK = "stock";

  private static Stage stage;
  private static Api api;
  private static StandInKubelet kubelet;

  @BeforeAll
  static void start() {
    stage = Stage.start("images: {registries: []}");
    api = stage.api();
    stage.plane().startScheduler(Schedulers.stock(STOCK));
    stage.plane().startControllers("replicaset", "statefulset", "disruption", "resourcequota");
    kubelet = new StandInKubelet(api);
  }

  @AfterAll
  static void stop() {
    kubelet.close();
    stage.close();
  }

  @AfterEach
  void clear() {
    kubelet.startsPods(true);
    Stream.of(APPS + "replicasets", APPS + "statefulsets", BUDGETS, QUOTAS).forEach(api::delete);
    // A controller may create another pod before it has seen its own deletion.
    Wait.until(
        "no pod is left",
        () -> {
          boolean empty = pods().isEmpty();
          api.delete(Api.PODS);
          return empty;
        });
    stage.clear();
  }

  @Test
  void placesAnEightGpuPodInAFleetThatChurnHasScattered() {
    stage.addNodes(IntStream.range(0, 4).mapToObj(at -> NodeJson.h100("h" + at, 8)).toList());
    workload("ReplicaSet", "serve", 32, PodJson.of("serve", 1));
    awaitReady(32);
    // Replicas end all over the fleet, and leave 2, 3, 5 and 7 on the four nodes.
    Map<String, Integer> left = new HashMap<>(Map.of("h0", 2, "h1", 3, "h2", 5, "h3", 7));
    for (JsonNode pod : pods()) {
      if (left.merge(Stage.nodeOf(pod), -1, Integer::sum) < 0) {
        api.patch(
            Api.PODS + "/" + Pods.name(pod),
            "metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: '-1'}}");
      }
    }
    api.patch(APPS + "replicasets/serve", "spec: {replicas: 17}");
    awaitReady(17);
    budget("serve", 1);
    // No move can help this pod, which must not turn the exit status into a failure.
    stage.submit(PodJson.of("huge", 16));
    assertThat(stage.place(PodJson.of("train", 8))).isEmpty();

    Wait.until("the pod has its Event", () -> !notices().isEmpty());
    assertThat(notices())
        .contains("Enough GPUs are free, but not on one node", "usher defrag")
        .doesNotContain("serve");

    String out = defrag("--apply").run(LIMIT).orThrow();

    assertThat(out)
        .contains("default/train (8 GPUs) fits h0 after 2 moves", "default/train is placed on h0")
        .contains("default/huge has no plan");
    assertThat(out.lines().filter(line -> line.startsWith("Evicted"))).hasSize(2);
    assertThat(nodesOf("train")).containsExactly("h0");
    assertThat(nodesOf("serve")).hasSize(17).doesNotContain("h0", "");
    assertThat(pods())
        .filteredOn(pod -> Pods.name(pod).startsWith("serve"))
        .allMatch(pod -> pod.at("/status/phase").asString().equals("Running"));
    assertThat(heldNodes()).isEmpty();
  }

  /**
   * The small pod must leave first, to make room for the large one. Left to itself, the stock
   * scheduler could send either back, or the large one to the T4s, on which it cannot run.
   */
  @Test
  void withoutUsherEverySuccessorStillGoesWhereItCanRun() {
    stage.addNodes(NodeJson.h100("h0", 8).untainted(), NodeJson.h100("h1", 4).untainted());
    pinned("h0", "StatefulSet", "large", stock("large", 4).needs("min-gpu-memory", "60Gi"));
    pinned("h1", "ReplicaSet", "small", stock("small", 1));
    stage.addNodes(NodeJson.t4("t4", 8).untainted());
    assertThat(stage.place(stock("train", 8).spec("nodeSelector: {kubernetes.io/hostname: h0}")))
        .isEmpty();

    Command.Result result = defrag("train", "--apply", "-o", "json").run(LIMIT);

    assertThat(Json.read(result.orThrow()).node().at("/plans/0/moves").findValuesAsString("to"))
        .containsExactly("t4", "h1");
    assertThat(nodesOf("small")).containsExactly("t4");
    assertThat(nodesOf("large")).containsExactly("h1");
    assertThat(nodesOf("train")).containsExactly("h0");
    assertThat(heldNodes()).isEmpty();
  }

  @Test
  void evictsNothingIfTheSuccessorWouldNotBeAdmitted() {
    twoPodsOnOneNode();
    api.create(QUOTAS, Api.yaml("{metadata: {name: few}, spec: {hard: {pods: 1}}}"));
    Wait.until("the quota counts", () -> api.get(QUOTAS + "/few").at("/status/used").has("pods"));
    List<String> before = pods().stream().map(Pods::name).toList();

    Command.Result result = defrag("--apply").run(LIMIT);

    assertThat(result.exitCode()).isEqualTo(1);
    assertThat(result.out()).contains("a dry run of its successor was refused", "exceeded quota");
    assertThat(pods().stream().map(Pods::name)).containsExactlyElementsOf(before);
    assertThat(heldNodes()).isEmpty();
  }

  /** The JVM treats SIGTERM and SIGHUP as it does SIGINT, which Ctrl-C sends. */
  @ParameterizedTest
  @ValueSource(strings = {"INT", "KILL"})
  void leavesNothingBehindWhenItIsEndedBetweenTwoMoves(String signal) {
    twoPodsOnOneNode();
    ChildProcess command = startAndAwaitFirstMove();

    command.signal(signal);

    assertThat(command.awaitExit(LIMIT)).isEqualTo(signal.equals("INT") ? 130 : 137);

    if (signal.equals("KILL")) {
      Wait.until("the watchdog has removed the hold", () -> heldNodes().isEmpty());
    }
    assertThat(heldNodes()).isEmpty();
    assertThat(nodesOf("serve")).containsExactlyInAnyOrder("h0", "h1");
    assertThat(api.get(Api.PODS + "/train").toString()).doesNotContain(Hold.KEY);
  }

  @Test
  void stopsWhenAnotherPodTakesTheRoomOfALaterMove() {
    twoPodsOnOneNode();
    ChildProcess command = startAndAwaitFirstMove();

    assertThat(stage.place(stock("newcomer", 3))).isEqualTo("h1");
    kubelet.startsPods(true);

    assertThat(command.awaitExit(LIMIT)).isEqualTo(1);
    assertThat(command.log())
        .contains("the cluster no longer matches the plan", "no longer fits h1");
    assertThat(nodesOf("serve")).containsExactlyInAnyOrder("h0", "h1");
    assertThat(heldNodes()).isEmpty();
  }

  /** Leaves two replicas on h0, room for both on h1, and a pod that waits for all of h0. */
  private static void twoPodsOnOneNode() {
    stage.addNodes(NodeJson.h100("h0", 8).untainted());
    workload("ReplicaSet", "serve", 2, stock("serve", 1));
    awaitReady(2);
    stage.addNodes(NodeJson.h100("h1", 4).untainted());
    assertThat(stage.place(stock("train", 8))).isEmpty();
  }

  private static ChildProcess startAndAwaitFirstMove() {
    kubelet.startsPods(false);
    Command apply = defrag("--apply");
    // A test run that was started as a background job ignores SIGINT, and so would its children.
    Command interruptible =
        new Command(List.of("env", "--default-signal=INT"), apply.environment(), apply.directory())
            .withAll(apply.words());
    ChildProcess command = stage.sandbox().start("defrag", interruptible);
    command.awaitReady(() -> command.log().contains("Its successor"));
    assertThat(heldNodes()).containsExactly("h0");
    return command;
  }

  private static Command defrag(Object... arguments) {
    return stage.usher().command("defrag", "--no-lookups").with(arguments);
  }

  private static PodJson stock(String name, int gpus) {
    return PodJson.of(name, gpus).label(Stage.BYPASS_LABEL, "true").spec("schedulerName: " + STOCK);
  }

  /** Starts a workload of one pod on this node, by cordoning the others meanwhile. */
  private static void pinned(String node, String kind, String name, PodJson pod) {
    List<String> others =
        api.list(Api.NODES).stream().map(Pods::name).filter(it -> !it.equals(node)).toList();
    int before = pods().size();
    others.forEach(it -> api.patch(Api.NODES + "/" + it, "spec: {unschedulable: true}"));
    stage.settleNodes();
    workload(kind, name, 1, pod);
    awaitReady(before + 1);
    others.forEach(it -> api.patch(Api.NODES + "/" + it, "spec: {unschedulable: false}"));
    assertThat(nodesOf(name)).containsExactly(node);
  }

  private static void workload(String kind, String name, int replicas, PodJson pod) {
    ObjectNode template = pod.label("app", name).json().without(List.of("apiVersion", "kind"));
    template.withObjectProperty("metadata").remove("name");
    ObjectNode workload =
        Api.yaml(
            "{metadata: {name: %s}, spec: {replicas: %d, selector: {matchLabels: {app: %1$s}}}}"
                .formatted(name, replicas));
    workload.withObjectProperty("spec").set("template", template);
    api.create(APPS + kind.toLowerCase(Locale.ROOT) + "s", workload);
  }

  private static void budget(String app, int spare) {
    int healthy = nodesOf(app).size();
    api.create(
        BUDGETS,
        Api.yaml(
            "{metadata: {name: %s}, spec: {minAvailable: %d, selector: {matchLabels: {app: %1$s}}}}"
                .formatted(app, healthy - spare)));
    Wait.until(
        "the budget counts",
        () -> api.get(BUDGETS + "/" + app).at("/status/disruptionsAllowed").asInt(0) == spare);
  }

  private static void awaitReady(int count) {
    Wait.until(
        count + " pods run",
        () -> {
          List<JsonNode> pods = pods();
          return pods.size() == count
              && pods.stream().allMatch(it -> it.at("/status/phase").asString().equals("Running"));
        });
  }

  private static String notices() {
    return api
        .list(
            "/api/v1/namespaces/default/events?fieldSelector=reason%3DGpuNeedsUnmet,involvedObject.name%3Dtrain")
        .stream()
        .map(event -> event.path("message").asString())
        .collect(joining("\n"));
  }

  private static List<JsonNode> pods() {
    return api.list(Api.PODS);
  }

  private static List<String> nodesOf(String prefix) {
    return pods().stream()
        .filter(it -> Pods.name(it).startsWith(prefix))
        .map(Stage::nodeOf)
        .toList();
  }

  private static List<String> heldNodes() {
    return api.list(Api.NODES).stream()
        .filter(it -> it.at("/spec/taints").toString().contains(Hold.KEY))
        .map(Pods::name)
        .toList();
  }
}
