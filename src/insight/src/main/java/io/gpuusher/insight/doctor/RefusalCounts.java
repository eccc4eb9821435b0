package io.gpuusher.insight.doctor;

import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.verdict.Reason;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Collects the refused pods for one finding, and counts the nodes on which each reason for refusal
 * applies.
 */
final class RefusalCounts {
  private final Set<String> pods = new HashSet<>();
  private final Map<Reason, Set<String>> nodes = new HashMap<>();

  void add(BoundPod bound, List<Reason> refusals) {
    for (Reason refusal : refusals) {
      pods.add(bound.pod().key());
      nodes.computeIfAbsent(refusal, key -> new HashSet<>()).add(bound.node().name());
    }
  }

  Set<String> pods() {
    return pods;
  }

  /** Returns the reasons, starting with the reason that applies on the most nodes. */
  List<Diagnosis.Count> reasons() {
    return nodes.entrySet().stream()
        .map(entry -> new Diagnosis.Count(entry.getKey(), entry.getValue().size()))
        .sorted(
            Comparator.<Diagnosis.Count>comparingInt(reason -> -reason.nodes())
                .thenComparing(Diagnosis.Count::message))
        .toList();
  }

  static List<String> lines(List<Diagnosis.Count> reasons) {
    return reasons.stream()
        .map(reason -> reason.reason().code() + ": " + reason.message())
        .toList();
  }
}
