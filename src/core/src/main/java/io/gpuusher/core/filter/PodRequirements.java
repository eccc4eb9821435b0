package io.gpuusher.core.filter;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.pod.GpuDemand;
import java.util.List;

/**
 * All that the rules ask of a pod. Equal asks get equal verdicts.
 *
 * @param runtimeHandler the handler of the pod's RuntimeClass; empty without one
 * @param lessons what failures in its namespace have taught of such a pod
 */
public record PodRequirements(
    Needs needs, GpuDemand demand, String runtimeHandler, AppliedLessons lessons) {
  public PodRequirements(Needs needs, GpuDemand demand, String runtimeHandler) {
    this(needs, demand, runtimeHandler, AppliedLessons.NONE);
  }

  /** With its lessons at full strength. {@link PodInfo#of} weighs them against the whole fleet. */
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
