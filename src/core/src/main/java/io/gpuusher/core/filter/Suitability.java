package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.function.Function;

/** How well a node suits a pod in the long run, whatever runs on the node today. */
public enum Suitability {
  SUITED,
  /** The pod is likely to fail there, though nothing proves that it will. */
  HIGHLY_DOUBTED,
  /** The node will be refused however long the pod waits. See {@link LastingVerdicts}. */
  UNFIT;

  /** Returns the judge of nodes for an admitted pod. The function belongs to one thread. */
  public static Function<Node, Suitability> judge(TrackedPod pod, Fleet fleet) {
    var verdicts = new LastingVerdicts(pod, fleet, new NodeFilter());
    return node -> {
      if (!verdicts.refusals(node).isEmpty()) {
        return UNFIT;
      }
      boolean doubted =
          verdicts.whenEmpty(node).doubts().stream()
              .anyMatch(
                  it ->
                      it.effect() == Effect.HIGH_DOUBT
                          && !it.code().equals(ReasonCode.GPU_RUNTIME_BROKEN));
      return doubted ? HIGHLY_DOUBTED : SUITED;
    };
  }
}
