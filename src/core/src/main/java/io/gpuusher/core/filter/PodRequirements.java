package io.gpuusher.core.filter;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.pod.GpuDemand;
import java.util.List;

/**
 * Everything about a pod that {@link Rules} reads. Pods with equal requirements get equal verdicts,
 * so this record is the key of the verdict cache.
 *
 * @param runtimeHandler the handler of the pod's RuntimeClass; empty if it has none
 * @param lessons what failures in the pod's namespace have shown about such a pod
 */
public record PodRequirements(
    Needs needs, GpuDemand demand, String runtimeHandler, AppliedLessons lessons) {
  public PodRequirements(Needs needs, GpuDemand demand, String runtimeHandler) {
    this(needs, demand, runtimeHandler, AppliedLessons.NONE);
  }

  /**
   * Returns the pod's requirements with its lessons at full strength. {@link PodInfo#of} weakens
   * the lessons if they would leave the pod no node.
   */
  public static PodRequirements of(TrackedPod pod, ClusterFacts cluster) {
    List<Lesson> own = cluster.lessons().about(pod.pod());
    return new PodRequirements(
        pod.needs(),
        pod.pod().demand(),
        cluster.handlerOf(pod.pod().spec().runtimeClassName()),
        own.isEmpty() ? AppliedLessons.NONE : new AppliedLessons(own, false, 0));
  }

  public PodRequirements with(AppliedLessons changed) {
    return new PodRequirements(needs, demand, runtimeHandler, changed);
  }
}
