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

/** The {@code interconnect} rule. */
public final class LinkRule {
  private LinkRule() {}

  /** Empty when the pod's promise, if it has one, holds on the node as the watch shows it. */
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
              "ask for whole GPUs"));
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
                "no free set that is sure to be linked so",
                "wait for linked GPUs to come free; the agent tells which are")
            : Reason.refusal(
                ReasonCode.INTERCONNECT_TOO_WEAK,
                need,
                "GPUs of which it may get a set linked by " + whenEmpty,
                "ask for fewer GPUs, all in one container, or for a weaker interconnect"));
  }

  /** Whether the promise holds when others may first take up to {@code atStake} GPUs. */
  public static boolean holds(PodInfo pod, Occupancy occupancy, int atStake) {
    Interconnect promise = pod.promise();
    return promise == null
        || occupancy.alwaysMeets(promise)
        || promise.allows(occupancy.worst(pod.claims(), atStake));
  }

  /** Whether the promise stands or falls with which GPUs are free. */
  public static boolean dependsOnFreeGpus(PodInfo pod, @Nullable Occupancy occupancy) {
    return pod.promise() != null
        && pod.enforced()
        && occupancy != null
        && !occupancy.alwaysMeets(pod.promise());
  }
}
