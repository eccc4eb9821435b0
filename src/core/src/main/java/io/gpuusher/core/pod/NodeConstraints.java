package io.gpuusher.core.pod;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The constraints by which a pod's spec limits its nodes.
 *
 * @param terms the required node affinity, of which one term must hold; empty if there is none
 * @param dependsOnOtherPods whether the pod has a required pod affinity, anti-affinity or spread
 *     constraint, which only kube-scheduler evaluates
 * @param preventsNomination whether the pod asks for something that only kube-scheduler counts (an
 *     ephemeral volume, a host port, a resource besides CPU, memory and GPUs), or may not preempt,
 *     in which case kube-scheduler never clears a wrong nomination
 * @param volumeClaims the names of the PersistentVolumeClaims that the pod mounts
 * @param repelled the pods that the required anti-affinity selects, which also keeps those pods
 *     away from it
 */
public record NodeConstraints(
    Map<String, String> selector,
    List<SelectorTerm> terms,
    List<Toleration> tolerations,
    Preferences preferences,
    boolean dependsOnOtherPods,
    boolean preventsNomination,
    List<String> volumeClaims,
    List<PodSelector> repelled) {
  public static final NodeConstraints NONE =
      new NodeConstraints(Map.of(), List.of(), List.of(), false, false);

  /** Creates the constraints of a pod without volumes, whose preferences, if any, are not read. */
  public NodeConstraints(
      Map<String, String> selector,
      List<SelectorTerm> terms,
      List<Toleration> tolerations,
      boolean hasPreferences,
      boolean dependsOnOtherPods) {
    this(
        selector,
        terms,
        tolerations,
        hasPreferences ? Preferences.UNREAD : Preferences.NONE,
        dependsOnOtherPods,
        false,
        List.of(),
        List.of());
  }

  /** Returns whether the pod has a preferred affinity, anti-affinity or spread constraint. */
  public boolean hasPreferences() {
    return !preferences.isEmpty();
  }

  /**
   * Returns whether it takes kube-scheduler's search to tell which nodes the pod can use, because a
   * volume, a port or a request may rule out nodes that its selectors allow.
   */
  public boolean needsSearch() {
    return preventsNomination || !volumeClaims.isEmpty();
  }

  /** Returns only what limits nodes by their labels and taints. */
  public NodeConstraints onNodesAlone() {
    return new NodeConstraints(selector, terms, tolerations, false, false);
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
        preferences,
        dependsOnOtherPods,
        preventsNomination,
        volumeClaims,
        repelled);
  }
}
