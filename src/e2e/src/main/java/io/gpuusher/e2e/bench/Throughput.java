package io.gpuusher.e2e.bench;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.PodJson;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
  private static final String API_SERVER = "API server";
  private static final String SERVICE = "service";
  private static final String STOCK =
      "clientConnection: {qps: %1$d, burst: %1$d}".formatted(Install.QPS);

  /** The loads under which the two schedulers are compared. */
  private enum Load {
    COLD_BACKLOG("cold backlog"),
    WARM_BACKLOG("warm backlog"),

    /** The scheduler is running, and the clock starts with the first pod's creation. */
    WARM_BURST("warm burst");

    final String title;

    Load(String title) {
      this.title = title;
    }
  }

  /**
   * One scheduler under one kind of load, with its results.
   *
   * @param withFreeService the rate if the other processes had also had the service's share of the
   *     cores. No tuning of the service can exceed this.
   * @param searched the percentage of pods for which the extender was asked to score every node
   * @param cpuMillis the CPU time for each pod while the clock ran, by process
   */
  private record Contender(
      boolean usher,
      Load load,
      PodMix mix,
      Series perSecond,
      Series withFreeService,
      Series searched,
      Map<String, Series> cpuMillis) {
    Contender(boolean usher, Load load, PodMix mix) {
      this(usher, load, mix, new Series(), new Series(), new Series(), new LinkedHashMap<>());
    }

    void add(double rate, Map<String, Double> millis) {
      perSecond.add(rate);
      millis.forEach(
          (name, each) -> cpuMillis.computeIfAbsent(name, unused -> new Series()).add(each));
      double service = millis.getOrDefault(SERVICE, 0.0);
      double allCores = Runtime.getRuntime().availableProcessors() * 1000 / rate;
      withFreeService.add(rate * allCores / (allCores - service));
      Rounds.progress(
          "%s: %.1f; CPU ms a pod: API server %.1f, service %.1f"
              .formatted(title(), rate, millis.get(API_SERVER), service));
    }

    String title() {
      return load.title + ", " + mix.title + ", " + (usher ? "Usher" : "stock");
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
    PodMix.createReferencedObjects(rig, sizes.pods);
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
    var report =
        new Report(
            "Pods bound a second, %,d nodes, %s, %,d pods a turn"
                .formatted(sizes.nodes, sizes.layout.title, sizes.pods));
    // The API server's first turn is slow, and must count for neither side.
    turn(new Contender(false, Load.WARM_BURST, PodMix.PLAIN));
    sizes.cold.forEach(mix -> compare(Load.COLD_BACKLOG, mix, report));
    for (PodMix mix : sizes.onlyCold ? List.<PodMix>of() : sizes.warm) {
      var uncounted = new Contender(true, Load.WARM_BURST, mix);
      Rounds.interleave("warming up", sizes.warmUp, List.of(uncounted), this::turn);
      compare(Load.WARM_BACKLOG, mix, report);
      compare(Load.WARM_BURST, mix, report);
    }
    return report.atMost(
        "attempts to find the only node that fits", new Series().add(attempts()), 1);
  }

  private void compare(Load load, PodMix mix, Report report) {
    var ofStock = new Contender(false, load, mix);
    var ofUsher = new Contender(true, load, mix);
    Rounds.interleave(load.title, sizes.rounds, List.of(ofStock, ofUsher), this::turn);
    for (Contender contender : List.of(ofStock, ofUsher)) {
      report.row(contender.title(), contender.perSecond());
      contender.cpuMillis().forEach((name, cpu) -> report.row("  CPU ms a pod, " + name, cpu));
    }
    report
        .row("  % of pods for which all nodes were scored", ofUsher.searched())
        .row(ofUsher.title() + " / stock", ofUsher.perSecond().over(ofStock.perSecond()))
        .row(
            "  the same if the service took no CPU",
            ofUsher.withFreeService().over(ofStock.perSecond()));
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
    boolean usher = contender.usher();
    if (usher && contender.load() == Load.COLD_BACKLOG) {
      install.coolDown();
    }
    if (usher) {
      install.resume();
    }
    Server scheduler = usher ? install.scheduler : stock;
    double scored = usher ? calls("prioritize") : 0;
    schedule(contender, scheduler);
    scheduler.settle();
    contender.searched().add(usher ? 100 * (calls("prioritize") - scored) / sizes.pods : 0);
    rig.bulk.forEach(sizes.pods, (wire, index) -> Bulk.delete(wire, "waiting-" + index));
    if (usher) {
      install.suspend();
    }
    stock.settle();
  }

  /** Returns the CPU time that each process of the contender's side has used so far. */
  private Map<String, Duration> cpuTimes(Contender contender) {
    Map<String, Duration> times = new LinkedHashMap<>();
    times.put(API_SERVER, apiServer.cpu());
    times.put("stock scheduler", stock.cpu());
    if (contender.usher()) {
      times.put("Usher's scheduler", install.scheduler.cpu());
      times.put(SERVICE, install.service().cpu());
    }
    return times;
  }

  private double calls(String verb) {
    return rig.stage.usher().metric("usher_extender_requests_seconds_count", verb);
  }

  /** Returns a pod. On the stock side it brings its own toleration, since no webhook adds one. */
  private static byte[] pod(int index, Contender contender) {
    ObjectNode pod = contender.mix().pod(index);
    if (!contender.usher()) {
      pod.withArray("/spec/tolerations")
          .addObject()
          .put("key", "nvidia.com/gpu")
          .put("operator", "Exists");
    }
    return Bulk.bytes(pod);
  }

  /**
   * Creates the pods and records the bindings per second. The last 5% are not counted, since a full
   * fleet may have no room for some. For a backlog, the scheduler is suspended until all pods
   * exist, and the clock starts when it resumes.
   */
  private void schedule(Contender contender, Server scheduler) {
    boolean backlog = contender.load() != Load.WARM_BURST;
    List<byte[]> pods =
        IntStream.range(0, sizes.pods).mapToObj(index -> pod(index, contender)).toList();
    Runnable create =
        () -> rig.bulk.forEach(pods.size(), (wire, index) -> wire.post(Api.PODS, pods.get(index)));
    int counted = pods.size() - pods.size() / 20;
    if (backlog) {
      scheduler.freeze();
      create.run();
      install.service().settle();
    }
    try (Stream<String> bindings = rig.bulk.bindings(LIMIT)) {
      Map<String, Duration> before = cpuTimes(contender);
      long start = System.nanoTime();
      var running = CompletableFuture.runAsync(backlog ? scheduler::thaw : create);
      long bound = bindings.limit(counted).count();
      // The API server ends a watch that falls behind. A new one starts with all pods bound so far.
      while (bound < counted && System.nanoTime() - start < LIMIT.toNanos()) {
        try (Stream<String> again = rig.bulk.bindings(LIMIT)) {
          bound = again.limit(counted).count();
        }
      }
      double perSecond = counted * 1e9 / (System.nanoTime() - start);
      Map<String, Double> millis = new LinkedHashMap<>();
      cpuTimes(contender)
          .forEach(
              (name, after) ->
                  millis.put(name, after.minus(before.get(name)).toMillis() / (double) counted));
      contender.add(perSecond, millis);
      running.join();
      Sizes.require(bound == counted, "only " + bound + " pods were bound");
    }
  }
}
