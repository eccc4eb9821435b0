package io.gpuusher.core.filter;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.verdict.Verdict;

/**
 * Judges a pod's requirements against a node's GPU facts, without regard to which GPUs are free.
 * The verdict is that of the mode {@code enforce}; {@link NodeFilter} weakens it for other modes,
 * and caches it.
 */
public final class Rules {
  private Rules() {}

  /** Judges a whole node. A node's DRA devices may differ, so each kind is judged by itself. */
  public static Verdict judge(PodRequirements requirements, GpuFacts node) {
    boolean getsDraDevices =
        !node.slices().isEmpty() && requirements.demand().of(GpuResources.WHOLE) > 0;
    return getsDraDevices
        ? DeviceChoice.judge(requirements, node)
        : GpuRules.judge(requirements, node);
  }
}
