package io.gpuusher.core.admission;

import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Requirement;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Builds a {@code NotIn} that keeps a pod off certain nodes by one of their labels, without keeping
 * it off any other. Admission uses it for unfit nodes, for doubted nodes and for the nodes to which
 * Kueue might pin a pod.
 */
final class LabelExclusion {
  /** Further values are left out, so that the pod stays small. */
  static final int MAX_VALUES = 64;

  private LabelExclusion() {}

  /**
   * Returns a requirement that excludes the values of the label that some unwanted node has and no
   * spared node has, or empty if there is no such value.
   */
  static Optional<Requirement> of(String key, Stream<Node> unwanted, Stream<Node> spared) {
    Set<String> values =
        unwanted
            .map(node -> node.labels().getOrDefault(key, ""))
            .filter(value -> !value.isEmpty())
            .collect(Collectors.toCollection(TreeSet::new));
    spared
        .takeWhile(node -> !values.isEmpty())
        .forEach(node -> values.remove(node.labels().getOrDefault(key, "")));
    return values.isEmpty()
        ? Optional.empty()
        : Optional.of(Requirement.notIn(key, values.stream().limit(MAX_VALUES).toList()));
  }
}
