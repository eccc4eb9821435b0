package io.gpuusher.core.filter;

import io.gpuusher.core.gpu.topology.Forecaster;
import io.gpuusher.core.gpu.topology.FreeGpus;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.gpu.topology.Link;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Enforces a pod's {@code interconnect} need, which the code calls its promise. The kubelet chooses
 * the GPUs, so a node fits only if even the worst set that the pod could get there is linked well
 * enough.
 */
public final class LinkRule {
  private LinkRule() {}

  /**
   * Returns why the pod's promise cannot be kept on the node, or nothing if it can or the pod has
   * none. Pods that are scheduled but not yet seen bound are not considered here.
   */
  static List<Reason> check(PodInfo pod, GpuFacts facts, @Nullable Occupancy occupancy) {
    Interconnect promise = pod.promise();
    if (promise == null
        || (occupancy != null && pod.asksWholeCards(facts) && holds(pod, occupancy, 0))) {
      return List.of();
    }
    String need = pod.tracked().needs().interconnect().orElseThrow().describe();
    if (!pod.asksWholeCards(facts)) {
      return List.of(
          Reason.refusal(
              ReasonCode.INTERCONNECT_TOO_WEAK,
              need,
              "only slices or shares of GPUs",
              "request whole GPUs"));
    }
    if (occupancy == null) {
      return List.of(
          Reason.refusal(
              ReasonCode.FACT_UNKNOWN,
              need,
              "an unknown topology",
              "run the agent on the node, or paste nvidia-smi topo -m into its "
                  + NodeObject.TOPOLOGY_ANNOTATION
                  + " annotation"));
    }
    Forecaster links = occupancy.links();
    Link whenEmpty = links.promise(new FreeGpus(links.board().all(), 0), 0, pod.claims());
    return List.of(
        promise.allows(whenEmpty)
            ? new Reason(
                ReasonCode.INTERCONNECT_TOO_WEAK,
                Effect.WAITS,
                need,
                "no free GPUs that are sure to have such links",
                "wait for linked GPUs to come free, and run Usher's agent so that it is known which GPUs are free")
            : Reason.refusal(
                ReasonCode.INTERCONNECT_TOO_WEAK,
                need,
                "some GPUs that are linked only by " + whenEmpty,
                "request fewer GPUs, all in one container, or lower gpu-usher.io/interconnect"));
  }

  /**
   * Returns whether the promise holds even if other pods first take up to {@code atStake} of the
   * free GPUs.
   */
  public static boolean holds(PodInfo pod, Occupancy occupancy, int atStake) {
    Interconnect promise = pod.promise();
    return promise == null
        || occupancy.alwaysMeets(promise)
        || promise.allows(occupancy.worst(pod.claims(), atStake));
  }

  /**
   * Returns whether the pod has an enforced promise that some of the node's GPUs would keep and
   * others would break.
   */
  public static boolean dependsOnFreeGpus(PodInfo pod, @Nullable Occupancy occupancy) {
    return pod.promise() != null
        && pod.enforced()
        && occupancy != null
        && !occupancy.alwaysMeets(pod.promise());
  }
}
