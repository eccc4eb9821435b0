package io.gpuusher.e2e.bench;

import static java.util.Objects.requireNonNull;

import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Measures how the CPU time of {@code doctor} and {@code explain} grows with the cluster. Each
 * command reads two generated clusters from files, of which one has four times the nodes and
 * workloads of the other. No two workloads are alike, and half of them fit no node.
 */
final class Commands {
  private static final int GROWTH = 4;
  private static final int NODES_PER_WORKLOAD = 5;
  private static final Pattern TIME = Pattern.compile("(\\d+)m([\\d.]+)s");

  private static final List<String> COMMANDS =
      List.of(
          "doctor",
          "doctor --what-if-driver 535",
          "explain waiting-1",
          "explain -f workloads.json",
          "explain -f workloads.json --with-affinity");

  private Commands() {}

  static Report measure(Sizes sizes) throws IOException {
    int small = sizes.nodes / GROWTH;
    var report =
        new Report(
            "CPU seconds of a command, with a workload for every %d nodes"
                .formatted(NODES_PER_WORKLOAD));
    try (var sandbox = new Sandbox()) {
      Path few = write(sandbox.newFolder("small"), small, sizes.layout);
      Path many = write(sandbox.newFolder("large"), sizes.nodes, sizes.layout);
      for (String command : COMMANDS) {
        Map<Path, Series> seconds = Map.of(few, new Series(), many, new Series());
        Rounds.interleave(
            command,
            sizes.rounds,
            List.of(few, many),
            folder -> requireNonNull(seconds.get(folder)).add(cpuSeconds(command, folder)));
        Series ofFew = requireNonNull(seconds.get(few));
        Series ofMany = requireNonNull(seconds.get(many));
        report
            .row("%s, %,d nodes".formatted(command, small), ofFew)
            .row("  %,d nodes".formatted(sizes.nodes), ofMany)
            .atMost("  large / small", ofMany.over(ofFew), 6);
      }
    }
    return report;
  }

  /** Runs a command. The shell's {@code times} then prints the CPU time of its children last. */
  private static double cpuSeconds(String command, Path folder) {
    String script = "\"$@\" >/dev/null; status=$?; times; exit $status";
    Command.Result result =
        Command.of("sh", "-c", script, "sh", Rig.ROOT.resolve("usher"))
            .withAll(List.of(command.split(" ", -1)))
            .with("--nodes", "cluster.json", "--no-lookups")
            .in(folder)
            .run(Duration.ofMinutes(10));
    Sizes.require(result.exitCode() < 2, command + " failed: " + result.err());
    return TIME.matcher(result.out())
        .results()
        .skip(2)
        .mapToDouble(it -> 60 * Double.parseDouble(it.group(1)) + Double.parseDouble(it.group(2)))
        .sum();
  }

  /** Writes the cluster, in which each workload is both a waiting pod and a Deployment at zero. */
  private static Path write(Path folder, int nodes, Layout layout) throws IOException {
    ArrayNode cluster = Json.array();
    for (int node = 0; node < nodes; node++) {
      cluster.add(typed("v1", "Node", Nodes.node(node)));
      if (layout.gpusInUse(node) > 0) {
        ObjectNode pod = Pods.bound("running-" + node, layout.gpusInUse(node), node);
        pod.putObject("status").put("phase", "Running");
        cluster.add(typed("v1", "Pod", withOwnSize(pod, node)));
      }
    }
    ArrayNode workloads = Json.array();
    for (int index = 0; index < nodes / NODES_PER_WORKLOAD; index++) {
      ObjectNode pod = Pods.renamed(Pods.waiting(index % Pods.SHAPES), "waiting-" + index);
      if (index % 2 == 1) {
        pod.withObject("/metadata/annotations")
            .put("gpu-usher.io/min-gpu-memory", 100 + index + "G");
      }
      cluster.add(typed("v1", "Pod", withOwnSize(pod, index)));
      cluster.add(deployment(pod, index, 0));
      workloads.add(deployment(pod, index, 2));
    }
    Files.write(folder.resolve("cluster.json"), Bulk.bytes(list(cluster)));
    Files.write(folder.resolve("workloads.json"), Bulk.bytes(list(workloads)));
    return folder;
  }

  /** Gives each pod a request that no other has, so that no two nodes have the same room. */
  private static ObjectNode withOwnSize(ObjectNode pod, int index) {
    pod.withObject("/spec/containers/0/resources/limits").put("memory", 8192 + index + "Mi");
    return pod;
  }

  private static ObjectNode deployment(ObjectNode pod, int index, int replicas) {
    ObjectNode deployment = typed("apps/v1", "Deployment", Rig.named("workload-" + index));
    ObjectNode template = pod.deepCopy().retain("metadata", "spec");
    template.withObject("/metadata").remove("name");
    ObjectNode spec = deployment.putObject("spec").put("replicas", replicas);
    spec.putObject("selector").set("matchLabels", pod.at("/metadata/labels"));
    spec.set("template", template);
    return deployment;
  }

  private static ObjectNode list(ArrayNode items) {
    return typed("v1", "List", Json.object()).set("items", items);
  }

  private static ObjectNode typed(String apiVersion, String kind, ObjectNode object) {
    return object.put("apiVersion", apiVersion).put("kind", kind);
  }
}
