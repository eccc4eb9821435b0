package io.gpuusher.core.gpu.topology;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Simulates how the kubelet allocates GPUs to a pod's containers in turn. {@link Forecaster} needs
 * all outcomes, so every open choice is followed, and all count as equally likely.
 */
final class Kubelet {
  /**
   * The device plugin's policy under each table of {@link PluginPoints}; empty for a plugin that
   * has no preference.
   */
  private final List<BestEffort> plugin;

  /** The GPUs that the pod holds so far, and those of them that the next container may reuse. */
  private record Step(int held, int reusable) {}

  Kubelet(List<BestEffort> plugin) {
    this.plugin = plugin;
  }

  /** Returns each set of GPUs that the pod may end up holding, with its probability. */
  Map<Integer, Double> outcomes(int free, List<ContainerGpuRequest> claims) {
    Map<Step, Double> steps = Map.of(new Step(0, 0), 1.0);
    for (ContainerGpuRequest claim : claims) {
      Map<Step, Double> next = new LinkedHashMap<>();
      steps.forEach(
          (step, chance) -> {
            Set<Integer> choices = choices(step, free & ~step.held(), claim.gpus());
            for (int choice : choices) {
              int reusable =
                  claim.reusable() ? step.reusable() | choice : step.reusable() & ~choice;
              next.merge(
                  new Step(step.held() | choice, reusable), chance / choices.size(), Double::sum);
            }
          });
      steps = next;
    }
    Map<Integer, Double> outcomes = new LinkedHashMap<>();
    steps.forEach((step, chance) -> outcomes.merge(step.held(), chance, Double::sum));
    return outcomes;
  }

  private Set<Integer> choices(Step step, int free, int size) {
    int missing = size - Integer.bitCount(step.reusable());
    if (missing <= 0) {
      return GpuSets.extensions(0, step.reusable(), size);
    }
    if (plugin.isEmpty()) {
      return GpuSets.extensions(step.reusable(), free, missing);
    }
    Set<Integer> choices = new TreeSet<>();
    plugin.forEach(policy -> choices.addAll(policy.choices(step.reusable(), free, size)));
    return choices;
  }
}
