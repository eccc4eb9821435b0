package io.gpuusher.core.fleet;

import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.core.pod.Toleration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A ResourceFlavor of Kueue: the nodes that have certain labels. When Kueue admits a workload to a
 * flavor, it adds these labels to the nodeSelector of the workload's pods.
 *
 * @param tolerations the tolerations that Kueue adds to the pods that it admits to this flavor
 * @param topologyAware whether Kueue itself chooses the nodes within this flavor
 * @param sketch a node with only the flavor's labels and taints, which stands for a flavor without
 *     nodes
 */
public record ResourceFlavor(
    String name,
    Map<String, String> nodeLabels,
    List<Toleration> tolerations,
    boolean topologyAware,
    Node sketch) {

  /** Whether these labels, of a node or of a nodeSelector, include all of the flavor's. */
  public boolean matches(Map<String, String> labels) {
    return labels.entrySet().containsAll(nodeLabels.entrySet());
  }

  /**
   * Whether Kueue may choose this flavor for a pod. Kueue looks at no node: it drops whatever the
   * pod demands of keys that the flavor lacks, and holds the rest against the flavor's labels. See
   * {@code flavorSelector} in Kueue's {@code pkg/scheduler/flavorassigner/flavorassigner.go}.
   */
  public boolean accepts(NodeConstraints pod) {
    return withTolerations(pod).untolerated(sketch.taints()).isEmpty()
        && nodeLabels.entrySet().stream()
            .allMatch(
                it -> pod.selector().getOrDefault(it.getKey(), it.getValue()).equals(it.getValue()))
        && (pod.terms().isEmpty() || pod.terms().stream().anyMatch(this::passes));
  }

  /** Returns a pod's constraints with the tolerations that Kueue adds for this flavor. */
  public NodeConstraints withTolerations(NodeConstraints pod) {
    return pod.with(
        pod.terms(), Stream.concat(pod.tolerations().stream(), tolerations.stream()).toList());
  }

  private boolean passes(SelectorTerm term) {
    return term.expressions().stream()
        .allMatch(it -> !nodeLabels.containsKey(it.key()) || it.matches(nodeLabels));
  }
}
