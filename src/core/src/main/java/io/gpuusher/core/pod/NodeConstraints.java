package io.gpuusher.core.pod;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The constraints by which a pod's spec limits its nodes.
 *
 * @param terms the required node affinity, of which one term must hold; empty if there is none
 * @param hasPreferences whether the pod has a preferred affinity, anti-affinity or spread
 *     constraint
 * @param dependsOnOtherPods whether the pod has a required pod affinity, anti-affinity or spread
 *     constraint, which only kube-scheduler evaluates
 * @param needsSearch whether Usher must leave the search to kube-scheduler, and not nominate a
 *     node. Either the pod asks for something that only kube-scheduler counts (a persistent volume,
 *     a host port, a resource besides CPU, memory and GPUs), or it may not preempt, in which case
 *     kube-scheduler never clears a wrong nomination.
 * @param repelled the label selectors of the pod's required anti-affinity, which also keep other
 *     pods away from it
 */
public record NodeConstraints(
    Map<String, String> selector,
    List<SelectorTerm> terms,
    List<Toleration> tolerations,
    boolean hasPreferences,
    boolean dependsOnOtherPods,
    boolean needsSearch,
    List<List<Requirement>> repelled) {
  public static final NodeConstraints NONE =
      new NodeConstraints(Map.of(), List.of(), List.of(), false, false);

  /** Creates the constraints of a pod for which Usher may nominate a node. */
  public NodeConstraints(
      Map<String, String> selector,
      List<SelectorTerm> terms,
      List<Toleration> tolerations,
      boolean hasPreferences,
      boolean dependsOnOtherPods) {
    this(selector, terms, tolerations, hasPreferences, dependsOnOtherPods, false, List.of());
  }

  public boolean selects(String nodeName, Map<String, String> labels) {
    return selectorMatches(labels)
        && (terms.isEmpty() || terms.stream().anyMatch(term -> term.matches(nodeName, labels)));
  }

  public boolean selectorMatches(Map<String, String> labels) {
    return labels.entrySet().containsAll(selector.entrySet());
  }

  /**
   * Returns the single node that the affinity names, as that of a DaemonSet's pod does, or an empty
   * string.
   */
  public String onlyNode() {
    return terms.size() != 1
        ? ""
        : terms.get(0).fields().stream()
            .filter(field -> field.operator().equals("In") && field.values().size() == 1)
            .map(field -> field.values().get(0))
            .findFirst()
            .orElse("");
  }

  public Optional<Taint> untolerated(List<Taint> taints) {
    for (Taint taint : taints) {
      if (taint.repels() && tolerations.stream().noneMatch(own -> own.tolerates(taint))) {
        return Optional.of(taint);
      }
    }
    return Optional.empty();
  }

  /** Returns whether some node with this label could be selected, whatever its other labels. */
  public boolean allows(String key, String value) {
    Map<String, String> label = Map.of(key, value);
    return selector.getOrDefault(key, value).equals(value)
        && (terms.isEmpty()
            || terms.stream()
                .anyMatch(
                    term ->
                        term.expressions().stream()
                            .allMatch(e -> !e.key().equals(key) || e.matches(label))));
  }

  public NodeConstraints with(
      List<SelectorTerm> changedTerms, List<Toleration> changedTolerations) {
    return new NodeConstraints(
        selector,
        changedTerms,
        changedTolerations,
        hasPreferences,
        dependsOnOtherPods,
        needsSearch,
        repelled);
  }
}
