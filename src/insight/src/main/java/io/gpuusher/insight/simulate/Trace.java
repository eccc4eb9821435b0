package io.gpuusher.insight.simulate;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.NeedKind;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.Availability;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.pod.Taint;
import io.gpuusher.format.json.BadInput;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/**
 * The input of a simulation: empty nodes, and the pods from which arrivals are drawn.
 *
 * @param pods unscheduled pods, which have only their requests, needs and required node constraints
 */
public record Trace(List<Node> nodes, List<TrackedPod> pods) {
  /**
   * Builds a trace from a cluster: its GPU nodes as they would be without their GPU pods, and those
   * pods. Only packing is simulated, so preferences, pod groups and interconnect needs are dropped
   * for every policy.
   */
  public static Trace of(Fleet fleet) {
    List<Node> nodes =
        fleet
            .gpuNodes()
            .filter(
                state ->
                    Availability.of(state.node()) == Availability.OPEN
                        && state.node().allocatable().totalGpus() > 0)
            .map(Trace::emptied)
            .toList();
    List<TrackedPod> pods =
        fleet.pods().stream()
            .filter(tracked -> !tracked.pod().isOfDaemonSet() && !tracked.pod().isMirror())
            .sorted(Comparator.comparing(tracked -> tracked.pod().key()))
            .map(Trace::plain)
            .toList();
    if (nodes.isEmpty() || pods.isEmpty()) {
      throw new BadInput(
          "the cluster has no GPU "
              + (nodes.isEmpty() ? "nodes" : "pods")
              + " to replay; give --nodes and --pods instead");
    }
    return new Trace(nodes, pods);
  }

  public long gpus() {
    return nodes.stream().mapToLong(node -> node.allocatable().totalGpus()).sum();
  }

  static Node node(
      String name, Map<String, String> labels, List<Taint> taints, Resources size, GpuFacts facts) {
    return new Node(
        name, name, "", null, labels, taints, size, facts, null, List.of(), List.of(), "", "");
  }

  static TrackedPod pod(String name, PodSpec spec, Needs needs) {
    return new TrackedPod(
        new Pod("", name, name, "", Map.of(), Map.of(), null, spec, PodStatus.NEW), needs, true);
  }

  private static Node emptied(NodeState state) {
    Node node = state.node();
    Resources size =
        state.pods().stream()
            .filter(tracked -> !tracked.pod().isOfDaemonSet() && !tracked.pod().isMirror())
            .map(tracked -> Resources.of(tracked.pod().spec()))
            .reduce(state.free(), Resources::plus);
    if (!node.facts().slices().isEmpty()) {
      // Pods can share a DRA claim, so adding their requests back would count its GPUs more than
      // once.
      size = new Resources(size.cpuMilli(), size.memoryBytes(), node.allocatable().gpus());
    }
    List<Taint> taints = node.taints().stream().filter(Taint::repels).toList();
    return node(node.name(), node.labels(), taints, size, node.facts());
  }

  private static TrackedPod plain(TrackedPod tracked) {
    PodSpec spec = tracked.pod().spec();
    NodeConstraints own = spec.constraints();
    List<Need> needs =
        tracked.needs().all().stream()
            .filter(need -> need.kind() != NeedKind.INTERCONNECT)
            .toList();
    return pod(
        tracked.pod().key(),
        spec.unplaced().withScheduling("", own.onNodesAlone()),
        new Needs(needs, Mode.ENFORCE, ""));
  }
}
