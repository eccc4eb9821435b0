package io.gpuusher.core.pod;

import java.util.List;
import java.util.Map;

/**
 * What a pod's author prefers of its node. kube-scheduler's score plugins weigh these preferences.
 * Usher reads them only to nominate a node that those plugins would also score highest.
 *
 * @param nodes the terms of the preferred node affinity
 * @param spreads the terms of the preferred anti-affinity, and the {@code ScheduleAnyway} spread
 *     constraints
 * @param hasOthers whether the pod has preferences that Usher does not read, such as a preferred
 *     affinity to other pods
 */
public record Preferences(List<NodeTerm> nodes, List<Spread> spreads, boolean hasOthers) {
  public static final Preferences NONE = new Preferences(List.of(), List.of(), false);
  public static final Preferences UNREAD = new Preferences(List.of(), List.of(), true);

  /** A node that matches the term gains the weight. */
  public record NodeTerm(long weight, SelectorTerm term) {}

  /**
   * A preference for the topology domain that has the fewest of some pods.
   *
   * @param matchLabelKeys the labels whose values those pods must share with this pod
   * @param isConstraint true for a spread constraint, and false for a term of an anti-affinity.
   *     kube-scheduler counts the pods differently for the two.
   */
  public record Spread(
      String topologyKey, PodSelector pods, List<String> matchLabelKeys, boolean isConstraint) {
    /** Returns whether a pod with the labels {@code other} counts for one with {@code own}. */
    public boolean counts(Map<String, String> other, Map<String, String> own) {
      return pods.matches(other)
          && matchLabelKeys.stream()
              .allMatch(key -> !own.containsKey(key) || own.get(key).equals(other.get(key)));
    }
  }

  public boolean isEmpty() {
    return nodes.isEmpty() && spreads.isEmpty() && !hasOthers;
  }
}
