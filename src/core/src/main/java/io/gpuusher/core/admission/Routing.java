package io.gpuusher.core.admission;

import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSpec;
import java.util.List;

/**
 * Decides which scheduler gets a GPU pod.
 *
 * @param schedulerName the scheduler to which pods are routed; if empty, no pod is routed
 * @param podsWithClaims whether that scheduler allocates DRA claims. A scheduler that does not
 *     would bind such a pod without its devices.
 * @param extenderSchedulers the schedulers that call the extender
 */
public record Routing(
    String schedulerName, boolean podsWithClaims, List<String> extenderSchedulers) {
  /**
   * The names under which a pod asks for the stock scheduler. GKE's profile optimize-utilization
   * writes its own name into every pod that names no scheduler.
   */
  private static final List<String> STOCK_SCHEDULERS =
      List.of(PodSpec.DEFAULT_SCHEDULER, "gke.io/optimize-utilization-scheduler");

  public static Routing to(String schedulerName) {
    return new Routing(
        schedulerName,
        false,
        List.of(schedulerName.isEmpty() ? PodSpec.DEFAULT_SCHEDULER : schedulerName));
  }

  /**
   * Returns whether a pod of the stock scheduler is routed to Usher's. Members of a pod group stay
   * where they are: they must share one scheduler, and the webhook sees only those that have GPUs.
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
