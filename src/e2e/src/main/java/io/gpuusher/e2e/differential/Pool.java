package io.gpuusher.e2e.differential;

import java.util.List;

/**
 * One generated scenario: a few nodes, and the pods that are created for them.
 *
 * @param name a part of the names of the pool's objects, such as {@code seed7}
 */
public record Pool(String name, List<Node> nodes, List<PodPlan> pods) {
  /**
   * One GPU node.
   *
   * @param pairs whether the GPUs are linked in pairs, so that Usher has to reserve the node for a
   *     pod that requires NVLink
   */
  public record Node(String name, int gpus, int cores, boolean tainted, boolean pairs) {}
}
