package io.gpuusher.core.defrag;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a plan must know of the cluster beyond the {@link Fleet}, which keeps little of pods without
 * GPUs. The commands read these details once. The service does not have them, so in the console a
 * pod stays if its placement depends on them.
 *
 * @param pods every unfinished pod, by {@code namespace/name}
 * @param allocatable how much each node has of what {@link Footprint#requests} counts
 * @param volumes the volume of each bound PersistentVolumeClaim, by {@code namespace/name}
 * @param pinned why a pod must stay, such as its disruption budget, by {@code namespace/name}
 */
public record ClusterDetails(
    Map<String, Footprint> pods,
    Map<String, Map<String, Long>> allocatable,
    Map<String, Volume> volumes,
    Map<String, String> pinned) {
  public static final ClusterDetails NONE =
      new ClusterDetails(Map.of(), Map.of(), Map.of(), Map.of());

  /** A host port counts as a resource with this prefix, of which every node has one. */
  public static final String HOST_PORT = "host-port/";

  /** A CSI driver counts as a resource with this prefix: the volumes that a node can attach. */
  public static final String CSI_DRIVER = "csi-driver/";

  /**
   * The parts of one pod that kube-scheduler filters by, and {@link NodeFilter} does not.
   *
   * @param node empty for a pod that waits
   * @param requests everything that the pod takes of a node but CPU, memory, GPUs and volumes
   * @param unsupported a constraint that no plan evaluates, such as "a required pod affinity";
   *     empty if there is none
   */
  public record Footprint(
      String namespace,
      String node,
      Map<String, String> labels,
      Map<String, Long> requests,
      List<AntiAffinityTerm> antiAffinity,
      List<String> volumeClaims,
      String unsupported) {}

  /**
   * One term of a pod's required anti-affinity.
   *
   * @param namespaces the namespaces in which the term selects pods; empty for all
   */
  public record AntiAffinityTerm(
      String topologyKey, List<String> namespaces, List<Requirement> selector) {
    boolean selects(Footprint pod) {
      return (namespaces.isEmpty() || namespaces.contains(pod.namespace()))
          && Requirement.allMatch(selector, pod.labels());
    }
  }

  /**
   * A PersistentVolume.
   *
   * @param nodes the nodes that can mount it, of which one term must hold; empty for any node
   * @param driver its CSI driver; empty if it has none
   * @param singleNode whether only one node can mount it at a time
   * @param local whether its data lies on one node's own disk
   */
  public record Volume(
      List<SelectorTerm> nodes, String driver, boolean singleNode, boolean local) {}

  /** Returns these details with further pods that must stay. */
  public ClusterDetails pinning(Map<String, String> more) {
    Map<String, String> all = new HashMap<>(pinned);
    all.putAll(more);
    return new ClusterDetails(pods, allocatable, volumes, all);
  }
}
