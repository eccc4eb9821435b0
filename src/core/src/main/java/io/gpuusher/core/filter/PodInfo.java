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
 * A GPU pod with the values that filtering and scoring derive from it, computed once and used for
 * every node.
 *
 * @param amounts the pod's effective requests
 * @param resource the GPU resource of which the pod requests most
 * @param claims the GPU request of each container, in the order in which the kubelet allocates
 *     them. These are not DRA claims.
 * @param promise the pod's {@code interconnect} need; null if it has none, or fewer than two GPUs
 */
public record PodInfo(
    TrackedPod tracked,
    PodRequirements requirements,
    Resources amounts,
    String resource,
    List<ContainerGpuRequest> claims,
    @Nullable Interconnect promise,
    @Nullable PodGroup group) {
  /**
   * The cap on GPU counts: more than any node's topology has, and small enough that sums cannot
   * overflow.
   */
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
    List<Lesson> own = strict.requirements().lessons().own();
    if (own.isEmpty() && fleet.cluster().lessons().closingToAll().isEmpty()) {
      return strict;
    }
    return strict.with(
        new AppliedLessons(
            own,
            LastResort.applies(strict, fleet),
            FailureRule.roomiestMiB(strict.requirements(), fleet)));
  }

  public PodInfo with(AppliedLessons lessons) {
    return new PodInfo(
        tracked, requirements.with(lessons), amounts, resource, claims, promise, group);
  }

  /** Returns the same pod without its node selector and affinity. */
  PodInfo unconstrained() {
    PodSpec spec = pod().spec();
    var anywhere =
        new NodeConstraints(Map.of(), List.of(), spec.constraints().tolerations(), false, false);
    Pod free = pod().withSpec(spec.withScheduling(spec.runtimeClassName(), anywhere));
    return new PodInfo(
        new TrackedPod(free, tracked.needs(), tracked.mutated()),
        requirements,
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

  /**
   * Returns whether the pod requests a single GPU resource, whose units are whole cards on this
   * node.
   */
  public boolean asksWholeCards(GpuFacts facts) {
    return amounts.gpus().size() == 1 && facts.sharingOf(resource) == Sharing.NONE;
  }

  public long copiesIn(Resources free) {
    return free.copies(resource, amounts.gpus(resource), amounts.cpuMilli(), amounts.memoryBytes());
  }
}
