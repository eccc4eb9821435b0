package io.gpuusher.core.admission.affinity;

import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.needs.Certainty;
import io.gpuusher.core.needs.Condition;
import io.gpuusher.core.needs.Kernels;
import io.gpuusher.core.needs.MinCapability;
import io.gpuusher.core.needs.MinCuda;
import io.gpuusher.core.needs.MinDriver;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Requirement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Under {@code unlabelledNodes: refuse}, a node must have the labels by which a pod's declared
 * needs can be checked. This class builds the {@code Exists} requirements for them.
 */
final class DemandedLabels {
  private DemandedLabels() {}

  static List<Requirement> always(PodRequirements requirements) {
    List<Requirement> demanded = new ArrayList<>();
    if (declares(requirements, need -> need instanceof MinCapability || need instanceof Kernels)) {
      demanded.add(Requirement.exists(DiscoveryLabels.CAPABILITY_MAJOR));
      demanded.add(Requirement.exists(DiscoveryLabels.CAPABILITY_MINOR));
    }
    if (declares(requirements, need -> need instanceof MinMemory)) {
      requirements.demand().byResource().keySet().stream()
          .map(
              resource ->
                  GpuResources.isMig(resource)
                      ? GpuResources.unshared(resource)
                      : GpuResources.WHOLE)
          .distinct()
          .limit(4)
          .forEach(
              prefix -> demanded.add(Requirement.exists(prefix + DiscoveryLabels.MEMORY_SUFFIX)));
    }
    return demanded;
  }

  /**
   * Returns one alternative for each spelling of the driver's label, since GPU Feature Discovery
   * has renamed it.
   */
  static List<List<Requirement>> oneOf(PodRequirements requirements) {
    return declares(requirements, need -> need instanceof MinCuda || need instanceof MinDriver)
        ? List.of(
            List.of(Requirement.exists(DiscoveryLabels.DRIVER_BRANCH)),
            List.of(Requirement.exists(DiscoveryLabels.OLD_DRIVER_BRANCH)))
        : List.of(List.of());
  }

  private static boolean declares(PodRequirements requirements, Predicate<Condition> kind) {
    return requirements.needs().all().stream()
        .anyMatch(need -> need.certainty() == Certainty.DECLARED && kind.test(need.condition()));
  }
}
