package io.gpuusher.e2e.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.gpuusher.core.Corpus;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Schedulers;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Traces;
import io.gpuusher.e2e.stage.Usher;
import io.gpuusher.insight.simulate.PodArrivals;
import io.gpuusher.insight.simulate.Policy;
import io.gpuusher.insight.simulate.Scenario;
import io.gpuusher.insight.simulate.Trace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/**
 * Usher against kube-scheduler's own strategies. With the corpus it runs on real matrices and
 * Alibaba's trace. It prints its figures; the properties {@code usher.rounds}, {@code usher.fills}
 * and {@code usher.pods} set the length of a churn, the number of fills and the trace's list;
 * {@code usher.nodes} and {@code usher.copies} the nodes of a fill and those with each matrix; and
 * {@code usher.settings} the service's.
 */
class PeersIT {
  private static final int ROUNDS = Integer.getInteger("usher.rounds", 6);
  private static final int NODES = Integer.getInteger("usher.nodes", 150);
  private static final int COPIES = Integer.getInteger("usher.copies", 1);
  private static final String SETTINGS = System.getProperty("usher.settings", "");
  private static final int FILLS = Integer.getInteger("usher.fills", 1);

  private static Stage stage;

  @BeforeAll
  static void start() {
    stage = Stage.start(SETTINGS);
  }

  @AfterAll
  static void stop() {
    stage.close();
  }

  private static String mostAllocated(String name) {
    return Schedulers.stock(name)
        .replace(
            "}]",
            """
            , pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated,
              resources: [{name: nvidia.com/gpu, weight: 1}, {name: cpu, weight: 1}, {name: memory, weight: 1}]}}}]}]""");
  }

  private static Map<String, Topology> boards() {
    List<Topology> boards =
        Corpus.present()
            ? Corpus.names("topo").stream()
                .map(it -> Topology.parse(Corpus.read("topo/" + it)))
                .toList()
            : List.of(
                Boards.pairs(8),
                Boards.pairs(4),
                Boards.pairs(4),
                Boards.cubeMesh(),
                Boards.pcie(8),
                Boards.pcie(8),
                Boards.pcie(4),
                Boards.sockets(8),
                Boards.sockets(4),
                Topology.nvSwitch(8, 18),
                Topology.nvSwitch(8, 12),
                Topology.nvSwitch(4, 4));
    Map<String, Topology> named = new TreeMap<>();
    Collections.nCopies(COPIES, boards).stream()
        .flatMap(List::stream)
        .forEach(board -> named.put("n" + named.size(), board));
    return named;
  }

  @Test
  void noPromiseIsBrokenUnderChurn() {
    var random = new Random(3);
    List<String> needs = List.of("nvlink", "nvlink", "pcie-switch", "numa");
    stage.clear();

    List<Kubelets.Allocation> promised =
        Churn.run(
            stage,
            boards(),
            ROUNDS,
            pod -> pod.needs("interconnect", needs.get(random.nextInt(4))));

    System.out.println("promises made: " + promised.size());
    assertThat(promised)
        .hasSizeGreaterThan(2 * ROUNDS)
        .allMatch(it -> Interconnect.parse(it.promise()).orElseThrow().allows(it.weakest()));
  }

  @Test
  void morePodsAreFullyOnNvLink() {
    try (var stock = stage.plane().startScheduler(Schedulers.stock("stock"));
        var packing = stage.plane().startScheduler(mostAllocated("most-allocated"))) {
      assertThat(nvLinkShare(PodSpec.DEFAULT_SCHEDULER))
          .isGreaterThan(nvLinkShare("stock"))
          .isGreaterThan(nvLinkShare("most-allocated"));
    }
  }

  private static double nvLinkShare(String scheduler) {
    stage.clear();
    List<Kubelets.Allocation> given =
        Churn.run(
            stage,
            boards(),
            ROUNDS,
            pod -> pod.limit("cpu", 4 * Pods.gpus(pod.json())).spec("schedulerName: " + scheduler));
    long linked = given.stream().filter(it -> it.weakest().isNvLink()).count();
    System.out.printf(
        "%s: %d of %d multi-GPU pods fully on NVLink%n", scheduler, linked, given.size());
    return (double) linked / given.size();
  }

  @Test
  void aBurstIsPackedAsTheSimulatorSaysAndBetterThanByMostAllocated(@TempDir Path folder)
      throws IOException {
    Trace trace =
        Traces.sample(
            Corpus.present() ? Corpus.path("openb") : null,
            System.getProperty("usher.pods", "gpuspec33"),
            folder,
            NODES);
    stage.clear();
    stage.addNodes(trace.nodes().stream().map(Traces::node).toList());
    double lead = 0;
    for (int seed = 1; seed <= FILLS; seed++) {
      List<TrackedPod> pods = PodArrivals.filling(trace, seed);
      // Start a fresh replica, which like the simulator's has seen no earlier pods.
      var replica = new Usher(stage.sandbox(), stage.plane().kubeconfig(), SETTINGS).start();
      String withUsher = Schedulers.withExtender("usher", replica.url("extender"), true);
      double usher = fill(trace, pods, "usher", withUsher);
      replica.process().kill();
      lead += usher - fill(trace, pods, "most-allocated", mostAllocated("most-allocated"));

      double simulated = Scenario.BURST.run(trace, Policy.USHER, seed).allocated();
      System.out.printf("simulator: %.1f%% of %d GPUs allocated%n", 100 * simulated, trace.gpus());
      assertThat(usher).isCloseTo(simulated, within(0.015));
    }
    assertThat(lead).isPositive();
  }

  /** The scheduler starts when every pod is waiting, and takes them in order of name. */
  private static double fill(
      Trace trace, List<TrackedPod> pods, String scheduler, String configuration) {
    stage
        .api()
        .createAll(
            Api.PODS,
            IntStream.range(0, pods.size())
                .mapToObj(
                    at ->
                        Traces.pod(
                            PodJson.of(
                                "p%05d".formatted(at), (int) pods.get(at).pod().demand().total()),
                            pods.get(at)))
                .map(pod -> pod.spec("schedulerName: " + scheduler).json())
                .toList());
    List<JsonNode> placed;
    try (var running = stage.plane().startScheduler(configuration)) {
      placed = Pods.settled(stage).stream().filter(pod -> !Stage.nodeOf(pod).isEmpty()).toList();
    }
    stage.api().delete(Api.PODS);
    double share = (double) placed.stream().mapToInt(Pods::gpus).sum() / (double) trace.gpus();
    System.out.printf(
        "%s: %.1f%% of GPUs allocated, %d of %d 8-GPU pods placed, %d pods in all%n",
        scheduler,
        100 * share,
        placed.stream().filter(pod -> Pods.gpus(pod) == 8).count(),
        pods.stream().filter(pod -> pod.pod().demand().total() == 8).count(),
        pods.size());
    return share;
  }
}
