package io.gpuusher.core.fleet;

import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/**
 * Counts the bound pods, with or without GPUs, by namespace, labels and node. Nominations read this
 * to honour a pod's anti-affinity and spread constraints. An instance is immutable.
 */
public final class PodsByLabels {
  static final PodsByLabels NONE = new PodsByLabels(HashTreePMap.empty());

  /** What a pod is selected by, within its namespace. */
  record Traits(Map<String, String> labels, boolean terminating) {}

  private final PMap<String, PMap<Traits, PMap<String, Integer>>> byNamespace;

  private PodsByLabels(PMap<String, PMap<Traits, PMap<String, Integer>>> byNamespace) {
    this.byNamespace = byNamespace;
  }

  PodsByLabels plus(String namespace, Traits traits, String node, int change) {
    return new PodsByLabels(
        Counts.within(
            byNamespace,
            namespace,
            byTraits ->
                Counts.within(byTraits, traits, nodes -> Counts.plus(nodes, node, change))));
  }

  /**
   * Gives {@code action} each node that has pods with such labels, and their number there. A node
   * may be given several times.
   */
  public void forEachNode(
      String namespace,
      Predicate<Map<String, String>> labels,
      boolean withTerminating,
      BiConsumer<String, Integer> action) {
    byNamespace
        .getOrDefault(namespace, HashTreePMap.empty())
        .forEach(
            (traits, nodes) -> {
              if ((withTerminating || !traits.terminating()) && labels.test(traits.labels())) {
                nodes.forEach(action);
              }
            });
  }
}
