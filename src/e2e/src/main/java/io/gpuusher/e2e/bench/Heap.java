package io.gpuusher.e2e.bench;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.Command;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ObjectNode;

/**
 * Measures how long a replica takes to become ready in a large cluster, whether that cluster fits a
 * 512 MiB heap, and whether deleted pods leak memory.
 */
final class Heap {
  private static final int SAMPLES = 5;
  private static final int OFFERED_NODES = 50;
  private static final int ONE_IN = 10;
  private static final Pattern TOTAL = Pattern.compile("(?m)^Total\\s+\\d+\\s+(\\d+)");

  private final Rig rig;
  private final Sizes sizes;

  Heap(Rig rig, Sizes sizes) {
    this.rig = rig;
    this.sizes = sizes;
  }

  Report run() {
    int pods = rig.populate(sizes.nodes, sizes.heapPods);
    var apiServer = new Server(rig.stage.plane().apiServer(), 0, 0);
    Rounds.progress("listing without Usher");
    Duration idle = apiServer.cpu();
    long listing = System.nanoTime();
    List.of(Api.NODES, "/api/v1/pods").forEach(rig.bulk::listAndDiscard);
    double floorSeconds = (System.nanoTime() - listing) / 1e9;
    Duration listed = apiServer.cpu();
    Rounds.progress("first sync");
    long start = System.nanoTime();
    Server usher = rig.startUsher();
    Report report =
        new Report("A 512 MiB heap, %,d nodes and %,d pods".formatted(sizes.nodes, pods))
            .row("seconds from start to ready", (System.nanoTime() - start) / 1e9)
            .row("  CPU seconds of the service", usher.cpu().toMillis() / 1e3)
            .row("  CPU seconds of the API server", apiServer.cpu().minus(listed).toMillis() / 1e3)
            .row("seconds to list nodes and pods, and read nothing", floorSeconds)
            .row("  CPU seconds of the API server", listed.minus(idle).toMillis() / 1e3)
            .row("live MiB after the first sync", liveMiB(usher))
            .row("resident MiB", Resident.mebibytes(usher.process()));
    int batch = sizes.lifetimes / SAMPLES;
    for (int sample = 0; batch > 0 && sample < SAMPLES; sample++) {
      int first = sample * batch;
      rig.bulk.forEach(batch, (wire, index) -> live(wire, usher, first + index));
      double live = liveMiB(usher);
      Rounds.progress("%,d lifetimes, %.1f MiB".formatted(first + batch, live));
      report.row("live MiB after %,d lifetimes".formatted(first + batch), live);
    }
    return report;
  }

  /**
   * Creates and deletes one pod. Every tenth pod is sent to the extender and then bound; the rest
   * are created with a node name.
   */
  private void live(Wire api, Server usher, int index) {
    String name = "passing-" + index;
    int node = index % (sizes.nodes - OFFERED_NODES);
    String pods = Api.PODS;
    if (index % ONE_IN == 0) {
      ObjectNode pod = Pods.renamed(Pods.waiting(index / ONE_IN % Pods.SHAPES), name);
      pod.set("metadata", Json.MAPPER.readTree(api.post(pods, Bulk.bytes(pod))).get("metadata"));
      try (Wire extender = usher.extender()) {
        byte[] offer = Calls.offer(pod, node, OFFERED_NODES);
        extender.post("/filter", offer);
        extender.post("/prioritize", offer);
      }
      ObjectNode binding = Rig.named(name);
      binding.putObject("target").put("name", Nodes.name(node));
      api.post(pods + "/" + name + "/binding", Bulk.bytes(binding));
    } else {
      api.post(pods, Bulk.bytes(Pods.small(name, node)));
    }
    Bulk.delete(api, name);
  }

  /**
   * Returns the size of the reachable objects. Taking a class histogram runs a full collection
   * first.
   */
  static double liveMiB(Server usher) {
    usher.settle();
    String histogram =
        Command.of(
                Path.of(System.getProperty("java.home"), "bin", "jcmd"),
                usher.process().pid(),
                "GC.class_histogram")
            .run(Duration.ofMinutes(1))
            .orThrow();
    Matcher total = TOTAL.matcher(histogram);
    Sizes.require(total.find(), "jcmd printed no total: " + histogram);
    return Long.parseLong(total.group(1)) / (double) (1 << 20);
  }
}
