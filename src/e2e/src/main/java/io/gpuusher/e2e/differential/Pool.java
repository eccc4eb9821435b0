package io.gpuusher.e2e.differential;

import java.util.List;

/**
 * A few nodes and the pods that come to them.
 *
 * @param name part of the names of its objects, such as {@code seed7}
 */
public record Pool(String name, List<Node> nodes, List<PodPlan> pods) {
  /**
   * One GPU node.
   *
   * @param pairs its GPUs are linked in pairs, so that a promise of NVLink reserves it
   */
  public record Node(String name, int gpus, int cores, boolean tainted, boolean pairs) {}
}
