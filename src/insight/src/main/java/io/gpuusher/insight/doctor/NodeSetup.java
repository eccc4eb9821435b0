package io.gpuusher.insight.doctor;

import static java.util.stream.Collectors.joining;

import io.gpuusher.cluster.patch.PodPatch;
import io.gpuusher.core.defrag.Hold;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.pod.Taint;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The doctor's checks of one GPU node's configuration: its labels, taints, annotations and choice
 * of cards. {@link NodeHealth} checks for faults.
 */
record NodeSetup(Node node, FindingCollector findings) {
  private static final List<String> TRANSIENT_TAINTS =
      List.of("node.kubernetes.io/", "karpenter.sh/", "ToBeDeletedByClusterAutoscaler", Hold.KEY);

  /**
   * Returns whether the cluster has more than one worker node. The doctor must not suggest tainting
   * the only worker, because other pods, including DNS, would have nowhere to run.
   */
  static boolean hasSeveralWorkers(Fleet fleet) {
    return fleet.nodes().stream()
            .filter(
                it ->
                    it.node().taints().stream()
                        .noneMatch(taint -> taint.key().startsWith("node-role.kubernetes.io/")))
            .count()
        > 1;
  }

  /** Runs the checks. {@code tolerations} are the tolerations that admission gives to GPU pods. */
  void check(List<Toleration> tolerations, boolean mayBeTainted) {
    labels();
    closingTaints(tolerations);
    if (mayBeTainted && node.taints().stream().noneMatch(NodeSetup::keepsPodsOut)) {
      findings.add(
          Code.TAINT_MISSING,
          Severity.WARNING,
          node,
          "no taint, so pods without GPUs can take the CPU and memory that the GPUs need",
          "kubectl taint node NODE nvidia.com/gpu=present:NoSchedule");
    }
    if (Boolean.TRUE.equals(node.facts().consumer())) {
      findings.add(
          Code.CONSUMER_GPU,
          Severity.NOTE,
          node,
          "consumer cards (" + node.facts().model() + "), which lack CUDA's forward compatibility",
          "keep the driver as new as your newest CUDA image, and do not set cuda-compatibility: relaxed");
    }
    node.findings().forEach(this::reportDecodingProblem);
  }

  private void closingTaints(List<Toleration> tolerations) {
    List<Taint> closing =
        node.taints().stream()
            .filter(
                taint ->
                    keepsPodsOut(taint)
                        && tolerations.stream().noneMatch(it -> it.tolerates(taint)))
            .toList();
    if (!closing.isEmpty()) {
      Stream<Toleration> opening =
          closing.stream()
              .map(
                  taint -> new Toleration(taint.key(), false, taint.value(), taint.effect(), null));
      findings.add(
          Code.TAINT_NOT_TOLERATED,
          Severity.NOTE,
          node,
          "the taint "
              + closing.stream().map(Taint::toString).collect(joining(" and "))
              + ", so only pods that tolerate it themselves go there",
          "to let every GPU pod in, set tolerations: "
              + Stream.concat(opening, tolerations.stream()).map(PodPatch::toleration).toList());
    }
  }

  /**
   * Returns whether the taint repels pods for good, and not only while its node is in some state.
   */
  static boolean keepsPodsOut(Taint taint) {
    return taint.repels() && TRANSIENT_TAINTS.stream().noneMatch(taint.key()::startsWith);
  }

  private void labels() {
    GpuFacts facts = node.facts();
    List<String> unknown = new ArrayList<>();
    if (facts.capabilities().isEmpty()) {
      unknown.add("compute capability");
    }
    if (facts.memory() == null && facts.sliceMemory().isEmpty()) {
      unknown.add("GPU memory");
    }
    if (facts.driver() == null) {
      unknown.add("driver");
    }
    if (!unknown.isEmpty()) {
      findings.add(
          Code.LABELS_MISSING,
          Severity.WARNING,
          node,
          "an unknown "
              + String.join(", ", unknown)
              + ", so Usher cannot check needs for that: a declared need refuses the node, and an inferred one may fail there",
          "run GPU Feature Discovery or Usher's agent on the node, or describe it in the setting nodes.rules");
    } else if (facts.slices().isEmpty()
        && !NodePools.namesDriver(node)
        && node.labels().getOrDefault(AgentLabels.DRIVER, "").isEmpty()) {
      findings.add(
          Code.LABELS_MISSING,
          Severity.NOTE,
          node,
          "no driver label, so node affinity cannot rule it out, and only the extender can",
          "run GPU Feature Discovery, or label the node " + DiscoveryLabels.DRIVER_BRANCH);
    }
  }

  /**
   * Reports a problem that was noticed while the Node object was decoded: a bad annotation, or
   * mixed GPU models.
   */
  private void reportDecodingProblem(String text) {
    if (text.startsWith(Declaration.PREFIX)) {
      findings.add(
          Code.NODE_ANNOTATION_IGNORED,
          Severity.WARNING,
          node,
          "a bad annotation: " + text,
          text.startsWith(NodeObject.TOPOLOGY_ANNOTATION)
              ? "paste the node's whole nvidia-smi topo -m again, or let the agent write it"
              : "remove the annotation, and let the agent write it");
    } else {
      findings.add(
          Code.MIXED_MODELS,
          Severity.WARNING,
          node,
          "GPUs that a pod cannot tell apart: each " + text,
          "give a node one GPU model"
              + (node.facts().partial() ? ", or run the agent, which sees every card" : ""));
    }
  }
}
