package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.TermChanges;
import java.util.List;
import java.util.function.Supplier;

/**
 * The additions to a pod's node affinity.
 *
 * @param required what a pod gets
 * @param requiredInTemplate what a workload's template gets instead, since it outlasts today's
 *     nodes. It is planned on demand, because most reviews are of pods, and must be asked for by
 *     the thread that made the decision.
 */
public record AffinityChanges(
    TermChanges required,
    Supplier<TermChanges> requiredInTemplate,
    List<Mutation.Preference> preferred) {
  static final AffinityChanges NONE =
      new AffinityChanges(TermChanges.NONE, () -> TermChanges.NONE, List.of());

  AffinityChanges forTemplate() {
    return new AffinityChanges(requiredInTemplate.get(), requiredInTemplate, List.of());
  }
}
