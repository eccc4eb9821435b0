package io.gpuusher.insight.doctor;

import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Collects the findings of the doctor's checks. A problem that is reported in the same words for
 * several nodes or pods becomes one finding that lists them all.
 */
final class FindingCollector {
  private record Alike(Code code, Severity severity, String noun, String found, String fix) {}

  private final List<Finding> whole = new ArrayList<>();
  private final Map<Alike, Set<String>> subjects = new HashMap<>();

  void add(Finding finding) {
    whole.add(finding);
  }

  /**
   * Reports a problem of a node. The text {@code found} must complete the sentence "3 nodes have
   * ...".
   */
  void add(Code code, Severity severity, Node node, String found, String fix) {
    add(new Alike(code, severity, "node", found, fix), node.name());
  }

  /**
   * Reports a problem of a pod. The text {@code found} must complete the sentence "3 pods have
   * ...".
   */
  void add(Code code, Severity severity, Pod pod, String found, String fix) {
    add(new Alike(code, severity, "pod", found, fix), pod.key());
  }

  private void add(Alike alike, String subject) {
    subjects.computeIfAbsent(alike, key -> new HashSet<>()).add(subject);
  }

  List<Finding> ranked() {
    List<Finding> all = new ArrayList<>(whole);
    subjects.forEach(
        (alike, names) ->
            all.add(
                Finding.of(
                    alike.code(),
                    alike.severity(),
                    Phrases.having(names.size(), alike.noun())
                        + " "
                        + Text.plain(alike.found(), 800),
                    alike.fix(),
                    names)));
    all.sort(Finding.RANK);
    return List.copyOf(all);
  }
}
