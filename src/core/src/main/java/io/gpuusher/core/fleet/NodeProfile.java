package io.gpuusher.core.fleet;

import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Requirement;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * A kind of GPU node: its facts, and the GPU labels that Usher's node affinity may name. The
 * webhook plans affinity over these kinds, of which even a large cluster has few.
 *
 * @param links the value of {@link AgentLabels#LINKS} that is true of the node, whatever the label
 *     says; empty if its topology is unknown
 */
public record NodeProfile(GpuFacts facts, Map<String, String> labels, String links) {
  private static final Set<String> KEYS =
      Set.of(
          DiscoveryLabels.CAPABILITY_MAJOR,
          DiscoveryLabels.CAPABILITY_MINOR,
          DiscoveryLabels.DRIVER_BRANCH,
          DiscoveryLabels.OLD_DRIVER_BRANCH,
          Node.ARCHITECTURE_LABEL);

  /** The further keys by which the webhook excludes particular nodes and pools. */
  private static final Set<String> NAMING_KEYS =
      Set.of(DiscoveryLabels.PRODUCT, Node.HOSTNAME_LABEL, Requirement.NODE_NAME, NodePool.LABEL);

  public static NodeProfile of(Node node, Catalogue catalogue) {
    Map<String, String> labels = new HashMap<>(node.labels());
    labels.keySet().removeIf(key -> !isGpuLabel(key, catalogue));
    Topology topology = node.topology();
    return new NodeProfile(
        node.facts(), Map.copyOf(labels), topology == null ? "" : AgentLabels.linksOf(topology));
  }

  /**
   * Returns whether the webhook may have added this requirement. An admitted pod does not record
   * which requirements its author wrote, so only the operator and the key can tell.
   */
  public static boolean mayBeOurs(Requirement requirement, Catalogue catalogue) {
    return switch (requirement.operator()) {
      case "NotIn" ->
          isGpuLabel(requirement.key(), catalogue) || NAMING_KEYS.contains(requirement.key());
      case "Exists" -> isGpuLabel(requirement.key(), catalogue);
      default -> false;
    };
  }

  public static boolean isGpuLabel(String key, Catalogue catalogue) {
    return KEYS.contains(key)
        || AgentLabels.KEYS.contains(key)
        || catalogue.labelKeys().contains(key)
        || (key.startsWith("nvidia.com/")
            && (key.endsWith(DiscoveryLabels.MEMORY_SUFFIX)
                || key.endsWith(DiscoveryLabels.SHARING_SUFFIX)));
  }
}
