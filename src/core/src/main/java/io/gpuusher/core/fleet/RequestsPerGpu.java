package io.gpuusher.core.fleet;

import io.gpuusher.core.node.Resources;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * The CPU and memory that the cluster's GPU pods request for each GPU. {@link GpuCounter} uses
 * these ratios to tell whether a node has enough of both left for its free GPUs to be used.
 */
final class RequestsPerGpu {
  private record PerGpu(long cpuMilli, long memoryBytes) {}

  /** The smallest requests: no other pod requests both less CPU and less memory per GPU. */
  private final List<PerGpu> leanest = new ArrayList<>();

  RequestsPerGpu(Fleet fleet) {
    fleet.pods().stream()
        .map(TrackedPod::pod)
        .filter(pod -> !pod.status().finished())
        .map(
            pod ->
                new PerGpu(
                    pod.spec().cpuMilli() / pod.demand().total(),
                    pod.spec().memoryBytes() / pod.demand().total()))
        .distinct()
        .sorted(Comparator.comparingLong(PerGpu::cpuMilli).thenComparingLong(PerGpu::memoryBytes))
        .forEachOrdered(
            next -> {
              if (leanest.isEmpty()
                  || next.memoryBytes() < leanest.get(leanest.size() - 1).memoryBytes()) {
                leanest.add(next);
              }
            });
  }

  /**
   * Returns how many GPUs the free CPU and memory could serve. Without any GPU pod to go by, there
   * is no limit.
   */
  long gpusServedBy(Resources free) {
    return leanest.stream()
        .mapToLong(
            each ->
                Math.min(
                    times(free.cpuMilli(), each.cpuMilli()),
                    times(free.memoryBytes(), each.memoryBytes())))
        .max()
        .orElse(Long.MAX_VALUE);
  }

  private static long times(long free, long each) {
    return each == 0 ? Long.MAX_VALUE : Math.max(0, free / each);
  }
}
