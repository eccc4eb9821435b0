package io.gpuusher.core.pod;

import io.gpuusher.core.workload.command.Launch;
import java.util.HashMap;
import java.util.Map;

/**
 * One container of a pod, reduced to what decides its GPU needs.
 *
 * @param index the container's index in {@code containers}, or in {@code initContainers}
 * @param gpus the GPU resources of which the container requests more than zero
 * @param env the literal values of the environment variables from which needs are inferred
 * @param launch the parsed command line, if the container has GPUs
 * @param mayExceedAllocation whether, under NVIDIA's runtime, {@code NVIDIA_VISIBLE_DEVICES} could
 *     expose GPUs that the container was not allocated
 * @param digest identifies "the same container" across pods, for lessons and history; empty without
 *     GPUs or claims
 * @param commandDigest is equal for containers that run the same program; empty without GPUs or
 *     claims
 */
public record Container(
    String name,
    Kind kind,
    int index,
    String image,
    Map<String, Long> gpus,
    Map<String, String> env,
    Launch launch,
    boolean mayExceedAllocation,
    String digest,
    String commandDigest) {
  public static final String VISIBLE_DEVICES = "NVIDIA_VISIBLE_DEVICES";

  /** A sidecar is an init container that keeps running. */
  public enum Kind {
    INIT,
    SIDECAR,
    APP
  }

  /** Creates a container without digests, which no lesson or history matches. */
  public Container(
      String name,
      Kind kind,
      int index,
      String image,
      Map<String, Long> gpus,
      Map<String, String> env,
      Launch launch,
      boolean mayExceedAllocation) {
    this(name, kind, index, image, gpus, env, launch, mayExceedAllocation, "", "");
  }

  /** A container that is known only by the digest of its whole spec. */
  public Container(
      String name,
      Kind kind,
      int index,
      String image,
      Map<String, Long> gpus,
      Map<String, String> env,
      Launch launch,
      boolean mayExceedAllocation,
      String digest) {
    this(name, kind, index, image, gpus, env, launch, mayExceedAllocation, digest, "");
  }

  public boolean usesGpu() {
    return !gpus.isEmpty();
  }

  /** Returns whether the container has GPUs, or has claims that may turn out to hold some. */
  public boolean mayUseGpus() {
    return usesGpu() || !digest.isEmpty();
  }

  public long gpuCount() {
    long count = 0;
    for (long amount : gpus.values()) {
      count += amount;
    }
    return count;
  }

  public Container withLaunch(Launch changed) {
    return new Container(
        name, kind, index, image, gpus, env, changed, mayExceedAllocation, digest, commandDigest);
  }

  Container plusGpus(long claimed) {
    if (claimed == 0) {
      return this;
    }
    Map<String, Long> sum = new HashMap<>(gpus);
    sum.merge(GpuResources.WHOLE, claimed, Long::sum);
    return new Container(
        name, kind, index, image, Map.copyOf(sum), env, launch, false, digest, commandDigest);
  }
}
