package io.gpuusher.core.admission;

import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSpec;
import java.util.List;

/**
 * Which scheduler gets a GPU pod.
 *
 * @param schedulerName empty to route no pod
 * @param podsWithClaims that scheduler allocates DRA claims. One that does not binds the pod
 *     without them.
 * @param extenderSchedulers the schedulers that call the extender
 */
public record Routing(
    String schedulerName, boolean podsWithClaims, List<String> extenderSchedulers) {
  /** GKE's profile optimize-utilization gives its own name to the pods that name none. */
  private static final List<String> STOCK_SCHEDULERS =
      List.of(PodSpec.DEFAULT_SCHEDULER, "gke.io/optimize-utilization-scheduler");

  public static Routing to(String schedulerName) {
    return new Routing(
        schedulerName,
        false,
        List.of(schedulerName.isEmpty() ? PodSpec.DEFAULT_SCHEDULER : schedulerName));
  }

  /**
   * Whether a pod that the default scheduler would get goes to ours. The members of a pod group
   * must share a scheduler, and we see only those with GPUs.
   */
  boolean takes(Pod pod, ClusterFacts cluster) {
    return !schedulerName.isEmpty()
        && !schedulerName.equals(PodSpec.DEFAULT_SCHEDULER)
        && STOCK_SCHEDULERS.contains(pod.spec().scheduler())
        && cluster.schedulerAlive()
        && !pod.isBound()
        && pod.spec().podGroup().isEmpty()
        && (podsWithClaims
            || (pod.spec().claims().isEmpty() && pod.demand().claimed().count() == 0));
  }
}
