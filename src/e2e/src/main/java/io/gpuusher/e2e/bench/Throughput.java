package io.gpuusher.e2e.bench;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.PodJson;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * Measures how many GPU pods are bound per second by the stock scheduler and by the chart's
 * installation.
 */
final class Throughput {
  private static final Duration LIMIT = Duration.ofMinutes(3);
  private static final String STOCK =
      "clientConnection: {qps: %1$d, burst: %1$d}".formatted(Install.QPS);
  private static final double TARGET = 0.7;

  /**
   * One scheduler under one kind of load, with its results.
   *
   * @param backlog if true, the scheduler is suspended until all pods exist and the clock starts
   *     then; otherwise the clock starts with the first pod's creation
   */
  private record Contender(
      boolean usher,
      boolean backlog,
      Series perSecond,
      Series cpuMillis,
      Series apiMillis,
      Series searched) {
    Contender(boolean usher, boolean backlog) {
      this(usher, backlog, new Series(), new Series(), new Series(), new Series());
    }
  }

  private final Rig rig;
  private final Sizes sizes;
  private final Server stock;
  private final Server apiServer;
  private final Install install;

  private Throughput(Rig rig, Sizes sizes) {
    this.rig = rig;
    this.sizes = sizes;
    rig.populate(sizes.nodes, 0);
    this.stock = rig.startScheduler(STOCK);
    this.apiServer = new Server(rig.stage.plane().apiServer(), 0, 0);
    this.install = new Install(rig, sizes);
  }

  static Report measure(Sizes sizes) {
    int free =
        IntStream.range(0, sizes.layout.gpuNodes(sizes.nodes))
            .map(node -> Nodes.gpus(node) - sizes.layout.gpusInUse(node))
            .sum();
    Sizes.require(
        sizes.pods <= free / 2,
        "--pods can be at most " + free / 2 + " with these nodes, or many will not fit");
    try (Rig rig = new Rig(sizes)) {
      return new Throughput(rig, sizes).run();
    }
  }

  private Report run() {
    Contender cold = new Contender(true, false);
    Rounds.interleave("warming up", sizes.warmUp, List.of(cold), this::turn);
    Contender stockBurst = new Contender(false, false);
    Contender burst = new Contender(true, false);
    Contender stockBacklog = new Contender(false, true);
    Contender backlog = new Contender(true, true);
    Rounds.interleave(
        "throughput", sizes.rounds, List.of(stockBurst, burst, stockBacklog, backlog), this::turn);
    return new Report(
            "Pods bound a second, %,d nodes, %s, %,d pods a turn"
                .formatted(sizes.nodes, sizes.layout.title, sizes.pods))
        .row("backlog, stock", stockBacklog.perSecond())
        .row("backlog, Usher", backlog.perSecond())
        .atLeast(
            "backlog, Usher / stock", backlog.perSecond().over(stockBacklog.perSecond()), TARGET)
        .row("backlog, % of pods for which all nodes were scored", backlog.searched())
        .row("burst, stock", stockBurst.perSecond())
        .row("burst, Usher", burst.perSecond())
        .atLeast("burst, Usher / stock", burst.perSecond().over(stockBurst.perSecond()), TARGET)
        .row("burst, % of pods for which all nodes were scored", burst.searched())
        .row("burst, Usher while warming up", cold.perSecond())
        .row("burst, the service's CPU ms a pod", burst.cpuMillis())
        .row("burst, the API server's CPU ms a pod, stock", stockBurst.apiMillis())
        .row("burst, the API server's CPU ms a pod, Usher", burst.apiMillis())
        .atMost("attempts to find the only node that fits", new Series().add(attempts()), 1);
  }

  /**
   * Counts the scheduling attempts for a pod that fits only one node. The other L40S nodes pass the
   * scheduler's own filters but have no NVLink.
   */
  private double attempts() {
    install.resume();
    rig.stage.addNodes(Nodes.withNvLink("only"));
    double before = calls("filter");
    String node =
        rig.stage.place(
            PodJson.of("picky", 2)
                .needs("interconnect", "nvlink")
                .spec("nodeSelector: {nvidia.com/gpu.product: NVIDIA-L40S}"));
    Sizes.require(node.equals("only"), "the only node that fits was not found");
    return calls("filter") - before;
  }

  private void turn(Contender contender) {
    Server scheduler = contender.usher() ? install.scheduler : stock;
    if (contender.usher()) {
      install.resume();
    }
    List<byte[]> pods =
        IntStream.range(0, sizes.pods).mapToObj(index -> pod(index, contender.usher())).toList();
    Duration before = install.service.cpu();
    Duration apiBefore = apiServer.cpu();
    double scored = contender.usher() ? calls("prioritize") : 0;
    double perSecond = schedule(pods, scheduler, contender.backlog());
    contender.perSecond().add(perSecond);
    contender.cpuMillis().add(millisEach(install.service, before));
    contender.apiMillis().add(millisEach(apiServer, apiBefore));
    Rounds.progress(
        "%s, %s: %.1f"
            .formatted(
                contender.backlog() ? "backlog" : "burst",
                contender.usher() ? "Usher" : "stock",
                perSecond));
    scheduler.settle();
    contender
        .searched()
        .add(contender.usher() ? 100 * (calls("prioritize") - scored) / sizes.pods : 0);
    rig.bulk.forEach(sizes.pods, (wire, index) -> Bulk.delete(wire, "waiting-" + index));
    if (contender.usher()) {
      install.suspend();
    }
    stock.settle();
  }

  private double millisEach(Server server, Duration before) {
    return server.cpu().minus(before).toNanos() / 1e6 / sizes.pods;
  }

  private double calls(String verb) {
    return rig.stage.usher().metric("usher_extender_requests_seconds_count", verb);
  }

  /** Returns a pod. On the stock side it brings its own toleration, since no webhook adds one. */
  private static byte[] pod(int index, boolean usher) {
    ObjectNode pod = Pods.renamed(Pods.waiting(index % Pods.SHAPES), "waiting-" + index);
    if (!usher) {
      pod.withArray("/spec/tolerations")
          .addObject()
          .put("key", "nvidia.com/gpu")
          .put("operator", "Exists");
    }
    return Bulk.bytes(pod);
  }

  /**
   * Creates the pods and returns the bindings per second. The last 5% are not counted, since a full
   * fleet may have no room for some.
   */
  private double schedule(List<byte[]> pods, Server scheduler, boolean backlog) {
    Runnable create =
        () -> rig.bulk.forEach(pods.size(), (wire, index) -> wire.post(Api.PODS, pods.get(index)));
    int counted = pods.size() - pods.size() / 20;
    if (backlog) {
      scheduler.freeze();
      create.run();
      install.service.settle();
    }
    try (Stream<String> bindings = rig.bulk.bindings(LIMIT)) {
      long start = System.nanoTime();
      var running = CompletableFuture.runAsync(backlog ? scheduler::thaw : create);
      long bound = bindings.limit(counted).count();
      double perSecond = counted * 1e9 / (System.nanoTime() - start);
      running.join();
      Sizes.require(bound == counted, "only " + bound + " pods were bound");
      return perSecond;
    }
  }
}
