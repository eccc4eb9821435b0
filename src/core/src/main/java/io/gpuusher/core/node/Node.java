package io.gpuusher.core.node;

import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Taint;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A node, with what is known of its GPUs.
 *
 * @param topology null when unknown
 * @param devices the live agent's report; empty without one. Its holders may be gone by now.
 * @param findings what is wrong with the node's labels or annotations, for people
 * @param setup a digest that changes with the node's boot, its driver or its container runtime
 */
public record Node(
    String name,
    String uid,
    String resourceVersion,
    @Nullable Instant created,
    Map<String, String> labels,
    List<Taint> taints,
    Resources allocatable,
    GpuFacts facts,
    @Nullable Topology topology,
    List<Device> devices,
    List<String> findings,
    String setup) {
  public static final String ARCHITECTURE_LABEL = "kubernetes.io/arch";

  /**
   * True also while the device plugin is down and offers none. A host that the GPU Operator has set
   * up for virtual machines has no GPU for containers, by design.
   */
  public boolean isGpuNode() {
    if (allocatable.totalGpus() == 0
        && labels.getOrDefault("nvidia.com/gpu.workload.config", "").startsWith("vm-")) {
      return false;
    }
    return allocatable.totalGpus() > 0
        || facts.model() != null
        || !facts.capabilities().isEmpty()
        || !devices.isEmpty()
        || "true".equals(labels.get("nvidia.com/gpu.present"))
        || "nvidia".equals(labels.get("kubernetes.azure.com/accelerator"));
  }

  public boolean cordoned() {
    return taints.contains(Taint.CORDON);
  }

  /** Whether the pod's selector, affinity and tolerations let it come here. */
  public boolean admits(NodeConstraints constraints) {
    return constraints.selects(name, labels) && constraints.untolerated(taints).isEmpty();
  }

  Node withFacts(GpuFacts changed) {
    return new Node(
        name,
        uid,
        resourceVersion,
        created,
        labels,
        taints,
        allocatable,
        changed,
        topology,
        devices,
        findings,
        setup);
  }

  /** The same node at a later version, such as that of its deletion. */
  public Node at(String laterVersion) {
    return new Node(
        name,
        uid,
        laterVersion,
        created,
        labels,
        taints,
        allocatable,
        facts,
        topology,
        devices,
        findings,
        setup);
  }

  /** Whether the two differ in nothing that the rules, a selector or a request look at. */
  public boolean suitsTheSamePodsAs(Node other) {
    return facts.equals(other.facts)
        && labels.equals(other.labels)
        && taints.equals(other.taints)
        && allocatable.equals(other.allocatable)
        && isGpuNode() == other.isGpuNode();
  }
}
