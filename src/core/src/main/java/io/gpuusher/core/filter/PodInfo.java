package io.gpuusher.core.filter;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.PodGroup;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.topology.ContainerGpuRequest;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.needs.MinInterconnect;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSpec;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A GPU pod in the terms that filtering and scoring need.
 *
 * @param resource the GPU resource of which it asks most
 * @param promise its interconnect, when it has GPUs to connect
 */
public record PodInfo(
    TrackedPod tracked,
    PodRequirements ask,
    Resources amounts,
    String resource,
    List<ContainerGpuRequest> claims,
    @Nullable Interconnect promise,
    @Nullable PodGroup group) {
  /** More than any board has, and small enough to add up. */
  private static final int MANY_GPUS = 64;

  public static PodInfo of(Fleet fleet, TrackedPod tracked) {
    Pod pod = tracked.pod();
    var strict =
        new PodInfo(
            tracked,
            PodRequirements.of(tracked, fleet.cluster()),
            Resources.of(pod.spec()),
            pod.demand().mainResource(),
            claimsOf(pod),
            promiseOf(tracked),
            PodGroup.of(tracked));
    List<Lesson> own = strict.ask().lessons().own();
    if (own.isEmpty() && fleet.cluster().lessons().closingToAll().isEmpty()) {
      return strict;
    }
    return strict.with(
        new AppliedLessons(
            own, LastResort.applies(strict, fleet), FailureRule.roomiestMiB(strict.ask(), fleet)));
  }

  public PodInfo with(AppliedLessons lessons) {
    return new PodInfo(tracked, ask.with(lessons), amounts, resource, claims, promise, group);
  }

  /** The same pod without its selector and affinity. */
  PodInfo unconstrained() {
    PodSpec spec = pod().spec();
    var anywhere =
        new NodeConstraints(Map.of(), List.of(), spec.constraints().tolerations(), false, false);
    Pod free = pod().withSpec(spec.withScheduling(spec.runtimeClassName(), anywhere));
    return new PodInfo(
        new TrackedPod(free, tracked.needs(), tracked.mutated()),
        ask,
        amounts,
        resource,
        claims,
        promise,
        group);
  }

  static List<ContainerGpuRequest> claimsOf(Pod pod) {
    return pod.spec().gpuContainers().stream()
        .map(
            it -> new ContainerGpuRequest(bounded(it.gpuCount()), it.kind() == Container.Kind.INIT))
        .toList();
  }

  public static @Nullable Interconnect promiseOf(TrackedPod tracked) {
    return tracked.pod().demand().total() < 2
        ? null
        : tracked
            .needs()
            .interconnect()
            .map(need -> ((MinInterconnect) need.condition()).interconnect())
            .orElse(null);
  }

  public static int bounded(long gpus) {
    return (int) Math.max(0, Math.min(gpus, MANY_GPUS));
  }

  public String uid() {
    return tracked.uid();
  }

  public Pod pod() {
    return tracked.pod();
  }

  public int gpus() {
    return bounded(pod().demand().total());
  }

  public boolean enforced() {
    return tracked.needs().enforced();
  }

  public boolean hasPreferences() {
    return pod().spec().constraints().hasPreferences();
  }

  /** Whether all that it asks for are whole cards on a node with these facts. */
  public boolean asksWholeCards(GpuFacts facts) {
    return amounts.gpus().size() == 1 && facts.sharingOf(resource) == Sharing.NONE;
  }

  public long copiesIn(Resources free) {
    return free.copies(resource, amounts.gpus(resource), amounts.cpuMilli(), amounts.memoryBytes());
  }
}
