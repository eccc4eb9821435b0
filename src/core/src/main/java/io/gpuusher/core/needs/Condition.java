package io.gpuusher.core.needs;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.GpuDemand;
import java.util.Map;

/**
 * What a {@link Need} requires of a node, such as a minimum CUDA version. Each kind of condition is
 * a record that can describe itself, be written to the pod's needs record, and be checked against a
 * node. A new kind is registered in {@link NeedKind}.
 */
public interface Condition {
  NeedKind kind();

  /**
   * Returns the condition as text. {@link NeedKind#read(String, Map)} must be able to rebuild the
   * condition from this value and {@link #options}, because the needs record stores only those.
   */
  String value();

  default Map<String, String> options() {
    return Map.of();
  }

  /** Returns the words that follow "needs" in a message, such as {@code CUDA 12.4}. */
  String what();

  void check(GpuDemand demand, GpuFacts node, Findings findings);

  /** Returns whether every node that meets this condition also meets {@code other}. */
  default boolean covers(Condition other) {
    return equals(other);
  }
}
