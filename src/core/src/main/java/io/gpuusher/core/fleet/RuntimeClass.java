package io.gpuusher.core.fleet;

import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Toleration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A RuntimeClass. The API server merges its selector and tolerations into the pods that name it.
 */
public record RuntimeClass(
    String handler, Map<String, String> nodeSelector, List<Toleration> tolerations) {
  /** Returns a class without a {@code scheduling} section. */
  public static RuntimeClass of(String handler) {
    return new RuntimeClass(handler, Map.of(), List.of());
  }

  /**
   * Returns whether the class's node selector matches the node, and the node is not known to lack
   * its handler.
   */
  public boolean supports(Node node) {
    return node.labels().entrySet().containsAll(nodeSelector.entrySet())
        && !node.facts().lacksHandler(handler);
  }

  NodeConstraints mergedInto(NodeConstraints own) {
    if (nodeSelector.isEmpty() && tolerations.isEmpty()) {
      return own;
    }
    Map<String, String> selector = new HashMap<>(nodeSelector);
    selector.putAll(own.selector());
    return new NodeConstraints(
        selector,
        own.terms(),
        Stream.concat(own.tolerations().stream(), tolerations.stream()).distinct().toList(),
        own.preferences(),
        own.dependsOnOtherPods(),
        own.preventsNomination(),
        own.volumeClaims(),
        own.repelled());
  }
}
