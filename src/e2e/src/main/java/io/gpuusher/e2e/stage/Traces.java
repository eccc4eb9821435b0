package io.gpuusher.e2e.stage;

import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.insight.simulate.Trace;
import io.gpuusher.insight.simulate.TraceFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * Provides a trace for the simulator and converts it to Kubernetes objects, so that a real
 * scheduler can be compared with the simulator on the same workload.
 */
public final class Traces {
  private Traces() {}

  /**
   * Returns a sample of the nodes of Alibaba's trace with one of its pod lists. Without the folder
   * {@code alibaba}, returns a made-up trace of a similar shape.
   */
  public static Trace sample(@Nullable Path alibaba, String list, Path folder, int nodes)
      throws IOException {
    if (alibaba != null) {
      Trace whole =
          TraceFiles.read(
              alibaba.resolve("openb_node_list_gpu_node.csv"),
              alibaba.resolve("openb_pod_list_" + list + ".csv"));
      List<Node> drawn = new ArrayList<>(whole.nodes());
      Collections.shuffle(drawn, new Random(1));
      return new Trace(drawn.subList(0, nodes), whole.pods());
    }
    return TraceFiles.read(
        Files.writeString(
            folder.resolve("nodes.csv"),
            "cpu_milli,memory_mib,gpu,model\n"
                + "96000,393216,8,big\n104000,524288,2,small\n".repeat(nodes / 2)),
        Files.writeString(
            folder.resolve("pods.csv"),
            "cpu_milli,memory_mib,num_gpu,gpu_spec\n"
                + "4000,16384,1,\n8000,32768,1,\n12000,49152,1,\n6000,16384,1,small\n".repeat(5)
                + "24000,65536,2,\n88000,327680,8,\n"));
  }

  public static NodeJson node(Node node) {
    Resources size = node.allocatable();
    return NodeJson.unlabelled(node.name(), (int) size.totalGpus())
        .label(TraceFiles.MODEL_LABEL, node.labels().getOrDefault(TraceFiles.MODEL_LABEL, ""))
        .allocatable("cpu", size.cpuMilli() + "m")
        .allocatable("memory", size.memoryBytes());
  }

  /**
   * Adds the CPU, memory and node affinity of the trace's pod to a pod that already requests its
   * GPUs.
   */
  public static PodJson pod(PodJson pod, TrackedPod tracked) {
    PodSpec spec = tracked.pod().spec();
    pod.limit("cpu", spec.cpuMilli() + "m").limit("memory", spec.memoryBytes());
    for (SelectorTerm term : spec.constraints().terms()) {
      pod.spec(
          """
          affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
            {matchExpressions: [{key: %s, operator: In, values: %s}]}]}}}"""
              .formatted(TraceFiles.MODEL_LABEL, term.expressions().get(0).values()));
    }
    return pod;
  }
}
