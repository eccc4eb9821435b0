package io.gpuusher.insight.simulate;

import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.workload.command.Launch;
import io.gpuusher.format.json.BadInput;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Reads a {@link Trace} from CSV files of nodes and pods, with the columns of Alibaba's 2023 GPU
 * trace.
 */
public final class TraceFiles {
  /**
   * The node label that holds the column {@code model}. A pod's column {@code gpu_spec} becomes an
   * affinity for this label.
   */
  public static final String MODEL_LABEL = "gpu-usher.io/simulated-model";

  private static final String CPU = "cpu_milli";
  private static final String MEMORY = "memory_mib";
  private static final Pattern LIKE_MODELS =
      Pattern.compile("(gpu)?specs?|(gpu|card|allowed)(model|type|product)s?|models");
  private static final long MAX_AMOUNT = 1L << 32;
  private static final int MAX_GPUS = 1024;

  private TraceFiles() {}

  /**
   * Reads both files, and skips rows without GPUs. Throws {@link BadInput} for a mistake in either.
   */
  public static Trace read(Path nodesFile, Path podsFile) {
    List<Node> nodes = new ArrayList<>();
    Set<String> names = new HashSet<>();
    for (CsvTable.Row row : CsvTable.read(nodesFile, List.of(CPU, MEMORY, "gpu"))) {
      if (!row.text("sn").isEmpty() && !names.add(row.text("sn"))) {
        throw row.bad("the node " + Text.quote(row.text("sn")) + " appears twice");
      }
      if (row.whole("gpu", MAX_GPUS) > 0) {
        nodes.add(node("node-%05d".formatted(nodes.size()), row));
      }
    }
    List<TrackedPod> pods = new ArrayList<>();
    for (CsvTable.Row row : CsvTable.read(podsFile, List.of(CPU, MEMORY, "num_gpu"))) {
      if (row.whole("num_gpu", MAX_GPUS) > 0) {
        pods.add(pod("pod-" + pods.size(), row));
      }
    }
    if (nodes.isEmpty() || pods.isEmpty()) {
      throw new BadInput((nodes.isEmpty() ? nodesFile : podsFile) + ": no row has a GPU");
    }
    List<NodeConstraints> choices =
        pods.stream()
            .map(pod -> pod.pod().spec().constraints())
            .distinct()
            .filter(choice -> !choice.terms().isEmpty())
            .toList();
    if (!choices.isEmpty()
        && nodes.stream().noneMatch(node -> choices.stream().anyMatch(node::admits))) {
      throw new BadInput(
          "%s: no node has, in a column named model, any of the models under gpu_spec in %s"
              .formatted(nodesFile, podsFile));
    }
    return new Trace(nodes, pods);
  }

  private static Node node(String name, CsvTable.Row row) {
    return Trace.node(
        name,
        Map.of(MODEL_LABEL, Text.fold(row.optional("model", LIKE_MODELS))),
        List.of(),
        amounts(row, "gpu"),
        GpuFacts.UNKNOWN);
  }

  private static TrackedPod pod(String name, CsvTable.Row row) {
    Resources amounts = amounts(row, "num_gpu");
    List<Container> containers =
        List.of(
            new Container(
                "main", Container.Kind.APP, 0, "", amounts.gpus(), Map.of(), Launch.NONE, false));
    var spec =
        PodSpec.of(
            containers,
            amounts.cpuMilli(),
            amounts.memoryBytes(),
            constraints(row.optional("gpu_spec", LIKE_MODELS)));
    return Trace.pod(name, spec, Needs.NONE);
  }

  private static Resources amounts(CsvTable.Row row, String gpus) {
    return new Resources(
        row.whole(CPU, MAX_AMOUNT),
        row.whole(MEMORY, MAX_AMOUNT) << 20,
        Map.of(GpuResources.WHOLE, row.whole(gpus, MAX_GPUS)));
  }

  /**
   * Turns {@code gpu_spec}, a list of models separated by "|", into a node affinity. The words that
   * programs write for an empty cell, such as NaN or null, mean any model.
   */
  private static NodeConstraints constraints(String spec) {
    List<String> models =
        Arrays.stream(Text.fold(spec).split("\\|", -1))
            .filter(model -> !model.matches("|-|n/?a|nan|null|none"))
            .distinct()
            .sorted()
            .toList();
    var term = new SelectorTerm(List.of(new Requirement(MODEL_LABEL, "In", models)), List.of());
    return models.isEmpty()
        ? NodeConstraints.NONE
        : NodeConstraints.NONE.with(List.of(term), List.of());
  }
}
