package io.gpuusher.core.failure;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the GPU containers of a pod fare.
 *
 * @param failure the last one of the first container that has any
 * @param awaitsSandbox the kubelet has the pod, and has created none of its containers
 */
public record GpuContainers(
    @Nullable Failure failure, List<Run> runs, boolean awaitsSandbox, @Nullable Recorded recorded) {
  /** The pod condition by which every replica hears of a recognised failure. */
  public static final String CONDITION = "gpu-usher.io/GpuFailure";

  /** What {@link #CONDITION} says. */
  public record Recorded(Cause cause, String container, @Nullable Instant time) {}

  public static final GpuContainers NONE = new GpuContainers(null, List.of(), false, null);

  /**
   * A container that is running and ready, or has {@code succeeded}.
   *
   * @param readySince later than {@code started} if a probe held the pod back
   */
  public record Run(
      String container, Instant started, Instant readySince, boolean succeeded, String imageId) {}
}
