package io.gpuusher.extender;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.BadInput;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One decoded call from kube-scheduler: its ExtenderArgs, or its ExtenderPreemptionArgs.
 *
 * @param nodes the candidate nodes; null in a preempt call
 * @param victims the proposed victims by node name; null in the other calls
 */
record Call(Pod pod, @Nullable OfferedNodes nodes, @Nullable Map<String, Victims> victims) {
  /** The pods that the scheduler would evict from one node. */
  record Victims(List<String> uids, long budgetViolations) {}

  OfferedNodes requireNodes() {
    if (nodes == null) {
      throw new BadInput("NodeNames and Nodes: both are missing");
    }
    return nodes;
  }

  Map<String, Victims> requireVictims() {
    if (victims == null) {
      throw new BadInput("NodeNameToMetaVictims and NodeNameToVictims: both are missing");
    }
    return victims;
  }
}
