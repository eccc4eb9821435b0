package io.gpuusher.app.defrag;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuusher.app.Main;
import io.gpuusher.app.explain.CommandContext;
import io.gpuusher.app.explain.ReportOptions;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.MockApiServer;
import io.gpuusher.cluster.client.MockApiServer.Reply;
import io.gpuusher.cluster.client.MockApiServer.Request;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.core.defrag.ClusterDetails;
import io.gpuusher.core.defrag.Hold;
import io.gpuusher.core.defrag.Plan;
import io.gpuusher.core.defrag.PlanReview;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Tests how {@code usher defrag --apply} ends when the cluster does not do its part. The pod train
 * needs all of h0, so the replicas a and b must move to h1. Neither can run on the node t4. The
 * test plays the ReplicaSet controller, the scheduler and the disruption budget.
 */
class ApplierTest {
  private static final String NODE =
      """
      metadata: {name: %s, labels: {nvidia.com/gpu.product: %s, nvidia.com/cuda.driver-version.full: 550.54.15}}
      spec: {taints: [%s]}
      status: {allocatable: {nvidia.com/gpu: '%d'}}
      """;
  private static final String H100 = "NVIDIA-H100-80GB-HBM3";
  private static final String NEEDS = "annotations: {gpu-usher.io/min-gpu-memory: 60Gi}";
  private static final String CONTAINERS =
      "containers: [{name: c, image: app, resources: {limits: {nvidia.com/gpu: '%d'}}}]";
  private static final String READY = "phase: Running, conditions: [{type: Ready, status: 'True'}]";
  private static final String UNSCHEDULABLE =
      "phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: full}]";
  private static final String CRASHED =
      READY + ", containerStatuses: [{name: c, lastState: {terminated: {exitCode: 3}}}]";
  private static final Duration LONG = Duration.ofMinutes(1);
  private static final Duration SHORT = Duration.ofMillis(200);

  @AutoClose private final MockApiServer server = new MockApiServer();
  private final List<String> evicted = new CopyOnWriteArrayList<>();
  private volatile Consumer<String> createSuccessor = name -> replica(name, "h1", READY);
  private volatile BooleanSupplier budgetAllows = () -> true;
  private Consumer<String> progress = line -> {};
  private String kubeconfig;
  private String owner;

  @BeforeEach
  void createCluster(@TempDir Path folder) throws IOException {
    String config =
        """
        current-context: mock
        contexts: [{name: mock, context: {cluster: mock, user: mock}}]
        clusters: [{name: mock, cluster: {server: "http://%s"}}]
        users: [{name: mock, user: {token: mock}}]
        """
            .formatted(server.address());
    kubeconfig = "--kubeconfig=" + Files.writeString(folder.resolve("kubeconfig"), config);
    server.put("nodes", NODE.formatted("h0", H100, "", 8));
    server.put("nodes", NODE.formatted("h1", H100, "", 4));
    server.put("nodes", NODE.formatted("t4", "Tesla-T4", "", 2));
    String replicaSet =
        "{metadata: {namespace: ml, name: web}, spec: {replicas: 2, template: {metadata: {%s}, spec: {%s}}}}"
            .formatted(NEEDS, CONTAINERS.formatted(1));
    owner = server.put("replicasets", replicaSet).at("/metadata/uid").asString();
    replica("a", "h0", READY);
    replica("b", "h0", READY);
    server.put(
        "pods",
        "{metadata: {namespace: ml, name: train}, spec: {%s}, status: {%s}}"
            .formatted(CONTAINERS.formatted(8), UNSCHEDULABLE));
    server.intercept(this::answer);
  }

  @Test
  void aSuccessorThatFindsNoNodeGetsItsOldRoomAndNoOtherHeldNode() {
    createSuccessor = name -> replica(name, "", UNSCHEDULABLE);

    assertStops(SHORT, "-next found no node (full), and was let back onto h0", 1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "state: {waiting: {reason: CrashLoopBackOff}} | CrashLoopBackOff",
        "state: {terminated: {exitCode: 1}} | a container exited with code 1"
      })
  void aSuccessorThatCrashesStopsTheRun(String state, String cause) {
    createSuccessor =
        name -> replica(name, "h1", "phase: Running, containerStatuses: [{" + state + "}]");

    assertStops(LONG, "-next fails on h1: " + cause, 1);
  }

  @Test
  void aSuccessorThatCrashesAfterItWasReadyStopsTheNextEviction() {
    progress =
        line -> {
          if (line.endsWith("is ready.")) {
            replica(evicted.get(0) + "-next", "h1", CRASHED);
          }
        };

    assertStops(LONG, "-next fails on h1: a container exited with code 3", 1);
  }

  @Test
  void aBudgetThatKeepsRefusingStopsTheRun() {
    budgetAllows = evicted::isEmpty;

    assertStops(SHORT, "was refused: error 429", 1);
  }

  @Test
  void aBudgetThatLagsOnlyDelaysTheRun() {
    var requests = new AtomicInteger();
    budgetAllows = () -> evicted.isEmpty() || requests.incrementAndGet() > 3;

    apply(LONG, LONG);

    assertThat(evicted).containsExactlyInAnyOrder("a", "b");
    assertThat(named("pods", "train").at("/spec/nodeName").asString()).isEqualTo("h0");
    assertThat(server.list("nodes").toString()).doesNotContain(Hold.KEY);
  }

  @Test
  void thePlanIsCheckedAfterTheWaitForABudget() {
    var requests = new AtomicInteger();
    budgetAllows =
        () -> {
          if (!evicted.isEmpty() && requests.incrementAndGet() == 3) {
            List.of("c", "d", "e").forEach(name -> replica(name, "h1", READY));
          }
          return evicted.isEmpty() || requests.get() > 3;
        };

    assertStops(LONG, "no longer fits h1", 1);
  }

  @Test
  void nothingIsEvictedOnceTheTimeoutHasPassed() {
    assertThatThrownBy(() -> apply(LONG, Duration.ZERO))
        .hasMessageStartingWith("--timeout passed before the eviction");
    assertThat(evicted).isEmpty();
  }

  @Test
  void aHoldThatSomebodyRemovedIsSetAgainForTheNextEviction() {
    List<Boolean> heldAtEviction = new CopyOnWriteArrayList<>();
    createSuccessor =
        name -> {
          heldAtEviction.add(named("nodes", "h0").toString().contains(Hold.KEY));
          server.put("nodes", NODE.formatted("h0", H100, "", 8));
          replica(name, "h1", READY);
        };

    apply(LONG, LONG);

    assertThat(heldAtEviction).containsExactly(true, true);
  }

  @Test
  void releaseRemovesEveryHoldAndNoOtherTaint() {
    String hold = "{key: " + Hold.KEY + ", value: %s, effect: NoSchedule}";
    String other = ", {key: repair, effect: NoSchedule}";
    server.put(
        "nodes", NODE.formatted("h0", H100, hold.formatted("a-until-99999999999") + other, 8));
    server.put("nodes", NODE.formatted("h1", H100, hold.formatted("edited"), 4));

    assertThat(usher("--apply", 1)).contains("another usher defrag --apply holds h0");
    assertThat(usher("--release", 0)).contains("Released h0.");
    assertThat(usher("--release", 0)).contains("No node is held.");
    assertThat(server.list("nodes").stream().flatMap(it -> it.findValuesAsString("key").stream()))
        .containsExactly("repair");
    assertThat(evicted).isEmpty();
  }

  private String usher(String option, int status) {
    var text = new StringWriter();
    var writer = new PrintWriter(text, true);
    assertThat(
            Main.run(writer, writer, new String[] {"defrag", option, "--no-lookups", kubeconfig}))
        .as("%s", text)
        .isEqualTo(status);
    return text.toString();
  }

  private void assertStops(Duration patience, String reason, int evictions) {
    assertThatThrownBy(() -> apply(patience, LONG))
        .isInstanceOf(Stopped.class)
        .hasMessageContaining(reason);
    assertThat(evicted).hasSize(evictions);
    assertThat(server.list("nodes").toString()).doesNotContain(Hold.KEY);
    assertThat(named("pods", "train").toString()).doesNotContain(Hold.KEY);
  }

  private void apply(Duration patience, Duration timeout) {
    ReportOptions options = CommandLine.populateCommand(new ReportOptions(), kubeconfig);
    try (var context = CommandContext.open(options, false, note -> {}, note -> {})) {
      Decoders readers = context.readers();
      var rehearsal =
          new Rehearsal(
              new ApiClient(server.client),
              readers,
              context.settings().admissionSettings().routing());
      var applier = new Applier(rehearsal, () -> snapshot(readers), progress);
      Fleet fleet = snapshot(readers).fleet();
      Plan plan = applier.rehearsed(fleet, ClusterDetails.NONE, fleet.waiting()).plans().get(0);
      applier.run(
          plan,
          List.of(),
          Hold.forPod(plan.pod(), Instant.now().plus(timeout)),
          new PlanRun.Pace(Duration.ofMillis(10), Duration.ZERO, patience),
          new ArrayList<>());
    }
  }

  /**
   * Reads the server's objects directly, which is much faster than starting a watch of each kind.
   */
  private PlanRun.Snapshot snapshot(Decoders readers) {
    var assembler = new FleetAssembler(readers, "");
    server.list("nodes").forEach(it -> assembler.putNode(readers.nodes().decode(Field.root(it))));
    server.list("pods").forEach(it -> assembler.putPod(readers.pods().decode(Field.root(it))));
    Fleet fleet = assembler.snapshot();
    return new PlanRun.Snapshot(
        fleet, new PlanReview(fleet, readers.resolver(), ClusterDetails.NONE));
  }

  /** Answers dry runs, evictions and patches of pods, and leaves the rest to the server. */
  private Reply answer(Request request) {
    List<String> path = List.of(request.path().split("/", -1));
    boolean dryRun = request.query().contains("dryRun");
    if (path.contains("eviction") && !budgetAllows.getAsBoolean()) {
      return Reply.error(429);
    }
    if (dryRun) {
      return new Reply(200, request.body());
    }
    if (path.contains("eviction")) {
      String name = path.get(path.size() - 2);
      evicted.add(name);
      createSuccessor.accept(name + "-next");
    } else if (path.contains("pods") && request.method().equals("PATCH")) {
      schedule(path.get(path.size() - 1), Json.read(request.body()).node());
      return new Reply(200, "{}");
    }
    return null;
  }

  /** Binds a pod that got a toleration. A replica goes to t4 unless a taint keeps it off. */
  private void schedule(String name, JsonNode patch) {
    List<String> tolerated = patch.at("/spec/tolerations").findValuesAsString("value");
    ObjectNode pod = (ObjectNode) named("pods", name).deepCopy();
    (name.equals("train") ? Stream.of("h0") : Stream.of("t4", "h0"))
        .filter(node -> tolerated.containsAll(named("nodes", node).findValuesAsString("value")))
        .findFirst()
        .ifPresent(node -> pod.withObject("/spec").put("nodeName", node));
    pod.withObject("/spec").set("tolerations", patch.at("/spec/tolerations"));
    server.put("pods", pod.toString());
  }

  private void replica(String name, String node, String status) {
    server.put(
        "pods",
        """
        metadata: {namespace: ml, name: %s, %s,
          ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: %s, controller: true}]}
        spec: {nodeName: '%s', %s}
        status: {%s}
        """
            .formatted(name, NEEDS, owner, node, CONTAINERS.formatted(1), status));
  }

  private JsonNode named(String resource, String name) {
    return server.list(resource).stream()
        .filter(it -> it.at("/metadata/name").asString().equals(name))
        .findFirst()
        .orElseThrow();
  }
}
