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

  private final PMap<String, PMap<Map<String, String>, PMap<String, Integer>>> byNamespace;

  private PodsByLabels(PMap<String, PMap<Map<String, String>, PMap<String, Integer>>> byNamespace) {
    this.byNamespace = byNamespace;
  }

  PodsByLabels plus(String namespace, Map<String, String> labels, String node, int change) {
    return new PodsByLabels(
        Counts.within(
            byNamespace,
            namespace,
            byLabels ->
                Counts.within(byLabels, labels, nodes -> Counts.plus(nodes, node, change))));
  }

  /** Gives {@code action} each node that has pods with such labels, and their number there. */
  public void forEachNode(
      String namespace, Predicate<Map<String, String>> labels, BiConsumer<String, Integer> action) {
    byNamespace
        .getOrDefault(namespace, HashTreePMap.empty())
        .forEach(
            (podLabels, nodes) -> {
              if (labels.test(podLabels)) {
                nodes.forEach(action);
              }
            });
  }
}
