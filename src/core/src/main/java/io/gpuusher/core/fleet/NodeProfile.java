package io.gpuusher.core.fleet;

import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Requirement;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** A kind of GPU node: its facts, and those of its labels that an affinity of ours can name. */
public record NodeProfile(GpuFacts facts, Map<String, String> labels) {
  private static final Set<String> KEYS =
      Set.of(
          DiscoveryLabels.CAPABILITY_MAJOR,
          DiscoveryLabels.CAPABILITY_MINOR,
          DiscoveryLabels.DRIVER_BRANCH,
          DiscoveryLabels.OLD_DRIVER_BRANCH,
          Node.ARCHITECTURE_LABEL);

  /** Those by which nodes are excluded where no extender sees the pod. */
  private static final Set<String> NAMING_KEYS =
      Set.of("nvidia.com/gpu.product", "kubernetes.io/hostname", Requirement.NODE_NAME);

  public static NodeProfile of(Node node, Catalogue catalogue) {
    Map<String, String> labels = new HashMap<>(node.labels());
    labels.keySet().removeIf(key -> !isGpuLabel(key, catalogue));
    return new NodeProfile(node.facts(), Map.copyOf(labels));
  }

  /** Once a pod has passed the webhook, only their form tells our requirements from its own. */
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
        || catalogue.labelKeys().contains(key)
        || (key.startsWith("nvidia.com/")
            && (key.endsWith(DiscoveryLabels.MEMORY_SUFFIX)
                || key.endsWith(DiscoveryLabels.SHARING_SUFFIX)));
  }
}
