package io.gpuusher.core.history;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.failure.Failure;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the status of one pod says about the GPU that it was given. A pod counts as a whole: an init
 * container that succeeded proves nothing while the main container crashes.
 *
 * @param keys a key for each GPU container, or none if the node has GPUs of several kinds
 * @param wellFrom when the pod succeeded, or when it will have been ready for long enough; null if
 *     a GPU container is neither ready nor done
 * @param failed when a GPU container last failed, or null if none has
 */
record PodEvidence(
    List<GoodRun.Key> keys, @Nullable Instant wellFrom, boolean running, @Nullable Instant failed) {
  private static final Duration STEADY = Duration.ofMinutes(10);

  static PodEvidence of(Pod pod, GpuFacts node) {
    Failure failure = failureOf(pod);
    return new PodEvidence(
        keysOf(pod, node.heldBy(pod)),
        wellFrom(pod),
        !pod.status().finished(),
        failure == null ? null : failure.ended());
  }

  PodEvidence failingAt(Instant time) {
    return new PodEvidence(keys, wellFrom, running, time);
  }

  /**
   * Returns the pod's failure if its own program failed. A container that the kubelet or the
   * runtime could not start has not tried the GPU.
   */
  static @Nullable Failure failureOf(Pod pod) {
    Failure failure = pod.status().gpuContainers().failure();
    return failure != null && failure.origin() == Failure.Origin.CONTAINER ? failure : null;
  }

  private static List<GoodRun.Key> keysOf(Pod pod, GpuFacts gpus) {
    if (gpus.partial() || gpus.capabilities().size() > 1) {
      return List.of();
    }
    String workload = HistoryKeys.workloadOf(pod);
    long memoryMiB =
        gpus.memoryOf(pod.demand().mainResource()).map(MemoryRange::leastMiB).orElse(0L);
    return pod.spec().gpuContainers().stream()
        .map(HistoryKeys::containerOf)
        .map(container -> new GoodRun.Key(workload, container, gpus.modelAndBranch(), memoryMiB))
        .toList();
  }

  private static @Nullable Instant wellFrom(Pod pod) {
    if (pod.status().phase().equals("Succeeded")) {
      return Optional.ofNullable(pod.status().ended())
          .or(() -> Optional.ofNullable(pod.status().started()))
          .orElse(pod.status().created());
    }
    if (pod.status().finished()) {
      return null;
    }
    Instant latest = null;
    for (Container container : pod.spec().gpuContainers()) {
      // A server that exits with status 0 is restarted, so success counts only for an init
      // container.
      GpuContainers.Run run =
          pod.status().gpuContainers().runs().stream()
              .filter(it -> it.container().equals(container.name()))
              .filter(it -> !it.succeeded() || container.kind() == Container.Kind.INIT)
              .findFirst()
              .orElse(null);
      if (run == null) {
        return null;
      }
      Instant from = run.succeeded() ? run.started() : run.readySince().plus(STEADY);
      latest = from.isAfter(requireNonNullElse(latest, Instant.MIN)) ? from : latest;
    }
    return latest;
  }
}
