package io.gpuusher.core.node;

import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Taint;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A node with what is known of its GPUs, as {@link NodeReader} derives it from the Node object.
 *
 * @param topology the links between the node's GPUs; null if unknown
 * @param devices the GPUs that the agent or a ResourceSlice reports. The pods named as their
 *     holders may be gone by now.
 * @param findings messages for people about what is wrong with the node's labels or annotations
 * @param setup a digest that changes when the node reboots, or changes its driver or container
 *     runtime. A lesson about the node ends with such a change.
 * @param poolHash the hash of the NodePool template from which Karpenter launched the node; empty
 *     for any other node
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
    String setup,
    String poolHash) {
  public static final String ARCHITECTURE_LABEL = "kubernetes.io/arch";
  public static final String HOSTNAME_LABEL = "kubernetes.io/hostname";

  /**
   * Returns whether the node has GPUs for containers, even while its device plugin is down and
   * offers none. A host that the GPU Operator has set up for virtual machines does not count.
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

  /** Returns whether a pod without tolerations may use this node. */
  public boolean isUntainted() {
    return taints.stream().noneMatch(Taint::repels);
  }

  /** Returns whether a pod's node selector, required affinity and tolerations allow this node. */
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
        setup,
        poolHash);
  }

  /** Returns the same node with a later resource version, such as that of its deletion. */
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
        setup,
        poolHash);
  }

  /**
   * Returns whether the two nodes agree in everything that the rules, a selector, a toleration or a
   * request looks at.
   */
  public boolean suitsTheSamePodsAs(Node other) {
    return facts.equals(other.facts)
        && labels.equals(other.labels)
        && taints.equals(other.taints)
        && allocatable.equals(other.allocatable)
        && isGpuNode() == other.isGpuNode();
  }
}
