package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.TermChanges;
import java.util.List;

/**
 * The additions to a pod's node affinity.
 *
 * @param required what a pod gets
 * @param requiredInTemplate what a workload's template gets instead, since it outlasts today's
 *     nodes
 */
public record AffinityChanges(
    TermChanges required, TermChanges requiredInTemplate, List<Mutation.Preference> preferred) {
  static final AffinityChanges NONE =
      new AffinityChanges(TermChanges.NONE, TermChanges.NONE, List.of());

  AffinityChanges forTemplate() {
    return new AffinityChanges(requiredInTemplate, requiredInTemplate, List.of());
  }
}
