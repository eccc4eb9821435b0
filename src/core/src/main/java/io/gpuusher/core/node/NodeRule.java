package io.gpuusher.core.node;

import java.util.Map;

/**
 * A rule of the configuration, in which the operator states the GPU facts of the nodes that carry
 * certain labels.
 */
public record NodeRule(Map<String, String> selector, StatedFacts facts) {
  boolean matches(Map<String, String> labels) {
    return labels.entrySet().containsAll(selector.entrySet());
  }
}
