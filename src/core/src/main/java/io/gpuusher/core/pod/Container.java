package io.gpuusher.core.pod;

import io.gpuusher.core.workload.command.Launch;
import java.util.HashMap;
import java.util.Map;

/**
 * One container.
 *
 * @param index its place in {@code containers}, or in {@code initContainers}
 * @param gpus GPU resources of which it asks for more than zero
 * @param env the literal values of the variables that tell its needs
 * @param launch what its command line says, if it has GPUs
 * @param mayExceedAllocation under NVIDIA's runtime, its {@code NVIDIA_VISIBLE_DEVICES} could show
 *     it GPUs that it was not allocated
 * @param digest equal for containers with GPUs or claims that run the same; else empty
 * @param commandDigest equal for containers with GPUs or claims that run the same program; else
 *     empty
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

  /** One that is the same as no other. */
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

  /** True also for a container whose claims are not resolved yet. */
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
