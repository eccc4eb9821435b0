package io.gpuusher.insight.simulate;

import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.scheduling.Candidates;
import java.util.Random;
import java.util.function.ToDoubleBiFunction;

/**
 * A simulated policy that gives each candidate node a cost for the pod and picks the cheapest,
 * breaking ties at random. The static methods are the cost functions of the baseline policies.
 */
record CheapestNode(ToDoubleBiFunction<NodeState, PodSpec> cost, Random random) implements Chooser {
  @Override
  public int choose(TrackedPod pod, Candidates candidates) {
    int best = -1;
    int ties = 0;
    double least = Double.POSITIVE_INFINITY;
    for (int position = 0; position < candidates.size(); position++) {
      NodeState node = candidates.fleet().nodes().get(candidates.index(position));
      double here = cost.applyAsDouble(node, pod.pod().spec());
      ties = here < least ? 0 : ties;
      if (here <= least && random.nextInt(++ties) == 0) {
        least = here;
        best = position;
      }
    }
    return best;
  }

  /**
   * The cost under kube-scheduler's default scorers, LeastAllocated and BalancedAllocation, in
   * whole points as there. Neither scorer looks at GPUs.
   */
  static double spread(NodeState node, PodSpec pod) {
    double cpu = cpuUsed(node, pod);
    double memory = memoryUsed(node, pod);
    return -Math.floor(100 - 50 * (cpu + memory)) - Math.floor(100 - 50 * Math.abs(cpu - memory));
  }

  static double binPacking(NodeState node, PodSpec pod) {
    String resource = pod.demand().mainResource();
    double gpus = used(node.node().allocatable().gpus(resource), gpusLeft(node, pod, resource));
    return -Math.floor(100 * (gpus + cpuUsed(node, pod) + memoryUsed(node, pod)) / 3);
  }

  /**
   * The cost under best fit, which prefers the node with the fewest GPUs left and then the node
   * with the least free CPU.
   */
  static double bestFit(NodeState node, PodSpec pod) {
    return 1e10 * (double) gpusLeft(node, pod, pod.demand().mainResource())
        + (double) node.free().cpuMilli();
  }

  private static long gpusLeft(NodeState node, PodSpec pod, String resource) {
    return node.free().gpus(resource) - pod.demand().of(resource);
  }

  private static double cpuUsed(NodeState node, PodSpec pod) {
    return used(node.node().allocatable().cpuMilli(), node.free().cpuMilli() - pod.cpuMilli());
  }

  private static double memoryUsed(NodeState node, PodSpec pod) {
    return used(
        node.node().allocatable().memoryBytes(), node.free().memoryBytes() - pod.memoryBytes());
  }

  private static double used(long size, long left) {
    return size <= 0 ? 0 : 1 - (double) left / (double) size;
  }
}
