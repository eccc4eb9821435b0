package io.gpuusher.e2e.bench;

import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.DraJson;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Schedulers;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Traces;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.insight.simulate.PodArrivals;
import io.gpuusher.insight.simulate.Trace;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/**
 * The DRA benchmarks: the heap that a large fleet of ResourceSlices takes, and how well a burst of
 * pods with ResourceClaims is packed.
 */
final class ClaimsBenchmark {
  private static final int BURST_NODES = 150;
  private static final int GPUS_OF_A_NODE = 8;

  private ClaimsBenchmark() {}

  /**
   * Measures the heap with half of the GPUs allocated, each pair to a pod with a claim of its own.
   */
  static Report heap(Sizes sizes) {
    try (Rig rig = new Rig(sizes)) {
      DraJson.install(rig.stage.api());
      Rounds.progress(
          "creating %,d nodes with their slices, claims and pods".formatted(sizes.nodes));
      List<DraJson.Gpu> models = List.of(DraJson.Gpu.T4, DraJson.Gpu.A100, DraJson.Gpu.H100);
      rig.bulk.forEach(
          sizes.nodes,
          (wire, index) -> {
            String node = Nodes.name(index);
            wire.post(Api.NODES, Bulk.bytes(NodeJson.unlabelled(node, 0).json()));
            wire.post(
                DraJson.SLICES,
                Bulk.bytes(
                    DraJson.slice(
                        node,
                        Collections.nCopies(GPUS_OF_A_NODE, models.get(index % models.size())))));
            hold(wire, node, 0);
            hold(wire, node, 2);
          });
      long start = System.nanoTime();
      Server usher = rig.startUsher();
      Sizes.require(
          rig.stage.usher().metric("usher_pods", "state=\"placed\"") == 2 * sizes.nodes,
          "the service does not see every pod's claim");
      return new Report(
              "A 512 MiB heap, %,d nodes with %,d DRA devices and %,d claims"
                  .formatted(sizes.nodes, GPUS_OF_A_NODE * sizes.nodes, 2 * sizes.nodes))
          .row("seconds from start to ready", (System.nanoTime() - start) / 1e9)
          .row("live MiB after the first sync", Heap.liveMiB(usher))
          .row("resident MiB", Resident.mebibytes(usher.process()));
    }
  }

  private static void hold(Wire wire, String node, int firstGpu) {
    String name = node + "-" + firstGpu;
    ObjectNode claim = DraJson.claim(name, DraJson.request(GpuResources.DRIVER, 2));
    wire.post(DraJson.CLAIMS, Bulk.bytes(claim));
    DraJson.allocated(claim, node, List.of("gpu-" + firstGpu, "gpu-" + (firstGpu + 1)));
    wire.call("PUT", DraJson.CLAIMS + "/" + name + "/status", Bulk.bytes(claim));
    wire.post(
        Api.PODS, Bulk.bytes(PodJson.of(name, 0).claim(name).spec("nodeName: " + node).json()));
  }

  static Report burst(Sizes sizes) throws IOException {
    try (Sandbox sandbox = new Sandbox()) {
      Trace trace =
          Traces.sample(sizes.trace, "gpuspec33", sandbox.newFolder("trace"), BURST_NODES);
      Stage stage = new Stage(sandbox, "");
      DraJson.install(stage.api());
      for (Node node : trace.nodes()) {
        stage
            .api()
            .create(
                Api.NODES, Traces.node(node).allocatable(GpuResources.WHOLE, 0).untainted().json());
        stage
            .api()
            .create(
                DraJson.SLICES,
                DraJson.slice(
                    node.name(),
                    Collections.nCopies((int) node.allocatable().totalGpus(), DraJson.Gpu.A100)));
      }
      stage.plane().startControllers("resourceclaim-controller", "garbage-collector-controller");
      var stock = new Series();
      var usher = new Series();
      var lead = new Series();
      for (int seed = 1; seed <= sizes.rounds; seed++) {
        List<TrackedPod> pods = PodArrivals.filling(trace, seed);
        double plain = fill(stage, trace, pods, Schedulers.stock(PodSpec.DEFAULT_SCHEDULER));
        ChildProcess replica = stage.usher().start().process();
        stage.registerWebhook();
        double ushered =
            fill(
                stage,
                trace,
                pods,
                Schedulers.withExtender(
                    PodSpec.DEFAULT_SCHEDULER, stage.usher().url("extender"), true));
        stage.api().delete(Stage.WEBHOOK);
        replica.kill();
        stock.add(plain);
        usher.add(ushered);
        lead.add(ushered - plain);
      }
      return new Report(
              "Percent of %d GPUs allocated in one burst of claims".formatted(trace.gpus()))
          .row("stock scheduler", stock)
          .row("Usher", usher)
          .atLeast("points more", lead, 5);
    }
  }

  /**
   * Places the pods and returns the percentage of GPUs allocated. The scheduler starts only when
   * every pod is pending with its claim.
   */
  private static double fill(Stage stage, Trace trace, List<TrackedPod> pods, String scheduler) {
    Rounds.progress("placing %d pods".formatted(pods.size()));
    Api api = stage.api();
    Map<String, Long> gpus = new HashMap<>();
    List<ObjectNode> created = new ArrayList<>();
    for (TrackedPod pod : pods) {
      String name = "p%05d".formatted(created.size());
      gpus.put(name, pod.pod().demand().total());
      created.add(
          Traces.pod(PodJson.of(name, 0).claimFrom("gpus-" + pod.pod().demand().total()), pod)
              .json());
    }
    api.createAll(Api.PODS, created);
    Wait.until(
        "every claim is generated",
        () ->
            api.list(Api.PODS).stream()
                .allMatch(it -> it.path("status").has("resourceClaimStatuses")));
    try (ChildProcess running = stage.plane().startScheduler(scheduler)) {
      Wait.until(
          "every pod is bound or refused",
          () -> api.list(Api.PODS).stream().allMatch(Stage::isDecided));
    }
    long held =
        api.list(Api.PODS).stream()
            .filter(it -> !Stage.nodeOf(it).isEmpty())
            .mapToLong(it -> gpus.getOrDefault(it.at("/metadata/name").asString(), 0L))
            .sum();
    api.delete(Api.PODS);
    Wait.until("every claim is gone", () -> api.list(DraJson.CLAIMS).isEmpty());
    return 100.0 * held / (double) trace.gpus();
  }
}
