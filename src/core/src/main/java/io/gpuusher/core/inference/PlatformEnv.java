package io.gpuusher.core.inference;

import io.gpuusher.core.gpu.cuda.CudaArchs;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.workload.image.CudaVariables;
import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.KernelLabel;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Chooses the variables of a multi-platform image. If the pod's constraints allow only one CPU
 * architecture, its variables apply. Otherwise the platforms are merged so that no node is wrongly
 * refused.
 */
final class PlatformEnv {

  private PlatformEnv() {}

  static Map<String, String> of(ImageConfig config, NodeConstraints constraints) {
    return new TreeMap<>(config.envByArchitecture())
        .entrySet().stream()
            .filter(platform -> constraints.allows(Node.ARCHITECTURE_LABEL, platform.getKey()))
            .map(Map.Entry::getValue)
            .reduce(PlatformEnv::looser)
            .orElse(Map.of());
  }

  /** Merges the variables of two platforms into the weakest requirements that either has. */
  private static Map<String, String> looser(Map<String, String> a, Map<String, String> b) {
    Map<String, String> both = new HashMap<>();
    a.forEach(
        (name, value) -> {
          String other = b.get(name);
          if (other != null) {
            looser(name, value, other).ifPresent(merged -> both.put(name, merged));
          }
        });
    return both;
  }

  private static Optional<String> looser(String name, String a, String b) {
    if (a.equals(b)) {
      return Optional.of(a);
    }
    if (name.equals(CudaVariables.VERSION)) {
      return Version.cuda(a)
          .flatMap(first -> Version.cuda(b).map(second -> first.atLeast(second) ? b : a));
    }
    if (name.equals(KernelLabel.KEY)) {
      return KernelLabel.parse(a)
          .flatMap(first -> KernelLabel.parse(b).map(first::or))
          .map(KernelLabel::toString);
    }
    // In an architecture list and in a requirement, a space means "or".
    boolean joinable =
        (CudaVariables.isRequirement(name) || CudaVariables.ARCH_LISTS.contains(name))
            && !CudaArchs.namesNothing(a)
            && !CudaArchs.namesNothing(b);
    return joinable ? Optional.of(a + " " + b) : Optional.empty();
  }
}
