package io.gpuusher.core.node;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.PodSpec;
import java.util.HashMap;
import java.util.Map;

/** Amounts of CPU, memory and each GPU resource, as a pod requests them or a node has them. */
public record Resources(long cpuMilli, long memoryBytes, Map<String, Long> gpus) {
  public static final Resources NONE = new Resources(0, 0, Map.of());

  public static Resources of(PodSpec pod) {
    return new Resources(pod.cpuMilli(), pod.memoryBytes(), pod.demand().byResource());
  }

  public long gpus(String resource) {
    return gpus.getOrDefault(resource, 0L);
  }

  public long totalGpus() {
    long total = 0;
    for (long count : gpus.values()) {
      total += count;
    }
    return total;
  }

  /** Returns whether there is enough of each resource that {@code request} asks for. */
  public boolean holds(Resources request) {
    for (Map.Entry<String, Long> asked : request.gpus.entrySet()) {
      if (asked.getValue() > Math.max(0, gpus(asked.getKey()))) {
        return false;
      }
    }
    return request.cpuMilli <= Math.max(0, cpuMilli)
        && request.memoryBytes <= Math.max(0, memoryBytes);
  }

  /**
   * Returns how many pods fit into these resources if each requests {@code count} of the GPU
   * resource, and this much CPU and memory.
   */
  public long copies(String resource, long count, long cpu, long memory) {
    long free = gpus(resource);
    return free < count
        ? 0
        : atMost(atMost(count == 1 ? free : free / count, cpuMilli, cpu), memoryBytes, memory);
  }

  /** Returns for how many such pods there is CPU and memory, but no more than {@code most}. */
  public long copiesByCpuAndMemory(Resources each, long most) {
    return atMost(atMost(most, cpuMilli, each.cpuMilli), memoryBytes, each.memoryBytes);
  }

  /**
   * Returns {@code min(copies, free / each)}. This is a hot path and most nodes have enough, so a
   * multiplication usually saves the division.
   */
  private static long atMost(long copies, long free, long each) {
    return each <= 0 || (double) copies * each <= (double) free ? copies : Math.max(0, free / each);
  }

  public Resources plus(Resources other) {
    return add(other, 1);
  }

  /**
   * Returns these resources with {@code count} more of {@code nvidia.com/gpu}. The count may be
   * negative.
   */
  public Resources plusGpus(long count) {
    return count == 0 ? this : plus(new Resources(0, 0, Map.of(GpuResources.WHOLE, count)));
  }

  /**
   * Subtracts {@code other}. An amount may become negative, because two schedulers can overfill a
   * node.
   */
  public Resources minus(Resources other) {
    return add(other, -1);
  }

  public Resources minus(Resources each, int count) {
    return add(each, -count);
  }

  private Resources add(Resources other, int times) {
    Map<String, Long> sum = gpus;
    if (!other.gpus.isEmpty()) {
      Map<String, Long> merged = new HashMap<>(gpus);
      other.gpus.forEach((resource, amount) -> merged.merge(resource, times * amount, Long::sum));
      sum = Map.copyOf(merged);
    }
    return new Resources(
        cpuMilli + times * other.cpuMilli, memoryBytes + times * other.memoryBytes, sum);
  }
}
