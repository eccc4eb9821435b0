package io.gpuusher.e2e.bench;

import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Words;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.ShippedJar;
import io.gpuusher.e2e.stage.Traces;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.simulate.DefragRun;
import io.gpuusher.insight.simulate.Policy;
import io.gpuusher.insight.simulate.RunResult;
import io.gpuusher.insight.simulate.Scenario;
import io.gpuusher.insight.simulate.Trace;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiConsumer;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Measures what {@code usher defrag} gains in a simulated fleet, and how fast it plans a large one.
 */
final class DefragBenchmark {
  private static final int NODES = 5_000;
  private static final int TRACE_NODES = 1_213;

  private DefragBenchmark() {}

  /**
   * Runs one of the trace's lists of pods under churn with and without moves. Each round has a seed
   * of its own.
   */
  static Report gain(Sizes sizes, String list) throws IOException {
    var report =
        new Report(
            list + ": pods of 8 GPUs among 7,000 arrivals under churn, with and without moves");
    try (var sandbox = new Sandbox()) {
      Trace trace = Traces.sample(sizes.trace, list, sandbox.newFolder("trace"), TRACE_NODES);
      for (Policy policy : List.of(Policy.SPREAD, Policy.USHER)) {
        Map<String, Series> rows = new LinkedHashMap<>();
        for (long seed = 1; seed <= sizes.rounds; seed++) {
          Rounds.progress(Words.of(policy) + ", seed " + seed);
          RunResult plain = Scenario.CHURN.run(trace, policy, seed);
          DefragRun moved = DefragRun.of(trace, policy, seed);
          BiConsumer<String, Number> add =
              (name, value) ->
                  rows.computeIfAbsent(name, it -> new Series()).add(value.doubleValue());
          add.accept("arrived", plain.eightGpuPods());
          add.accept("placed without moves", plain.eightGpuPodsPlaced());
          add.accept("placed with moves", moved.outcome().eightGpuPodsPlaced());
          add.accept("moves", moved.moves());
          add.accept("% of GPUs allocated without moves", 100 * plain.allocated());
          add.accept("% of GPUs allocated with moves", 100 * moved.outcome().allocated());
        }
        rows.forEach((name, series) -> report.row(Words.of(policy) + ": " + name, series));
      }
    }
    return report;
  }

  /** Times the whole command on a saved cluster, from the start of its JVM to its answer. */
  static Report speed(Sizes sizes) throws IOException {
    var report =
        new Report(
            "usher defrag --nodes for %,d nodes in a heap of 512 MiB, seconds".formatted(NODES));
    try (var sandbox = new Sandbox()) {
      for (int waiting : List.of(0, 1, 100)) {
        Path file = save(sandbox.newFolder("cluster").resolve("cluster.json"), waiting);
        var seconds = new Series();
        for (int round = 0; round < sizes.rounds; round++) {
          seconds.add(time(file, waiting));
        }
        report.atMost("plans for " + Phrases.count(waiting, "waiting pod"), seconds, 5);
      }
    }
    return report;
  }

  private static double time(Path file, int waiting) {
    long began = System.nanoTime();
    String json =
        ShippedJar.command("-Xmx512m")
            .with("defrag", "--nodes", file, "--no-lookups", "-o", "json")
            .run(Duration.ofMinutes(5))
            .orThrow();
    double seconds = (System.nanoTime() - began) / 1e9;
    Sizes.require(Json.read(json).get("plans").items().size() == waiting, "some pod got no plan");
    return seconds;
  }

  /** Saves nodes of 8 GPUs, of which replicas of 1, 2 or 4 GPUs hold between 4 and 8. */
  private static Path save(Path file, int waiting) throws IOException {
    var random = new Random(1);
    ObjectNode list = Json.object().put("apiVersion", "v1").put("kind", "List");
    ArrayNode items = list.putArray("items");
    for (int node = 0; node < NODES; node++) {
      items.add(NodeJson.h100(Nodes.name(node), 8).untainted().json());
      for (int left = 4 + random.nextInt(5); left > 0; ) {
        int gpus = Math.min(1 << random.nextInt(3), Integer.highestOneBit(left));
        left -= gpus;
        items.add(
            PodJson.of("serve-" + items.size(), gpus)
                .limit("cpu", gpus * (1 + random.nextInt(6)))
                .owner("apps/v1", "ReplicaSet", "serve-" + random.nextInt(500))
                .spec("nodeName: " + Nodes.name(node))
                .json());
      }
    }
    for (int pod = 0; pod < waiting; pod++) {
      items.add(PodJson.of("train-" + pod, 8).limit("cpu", 48).json());
    }
    return Files.writeString(file, list.toString());
  }
}
