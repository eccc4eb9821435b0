package io.gpuusher.core.failure;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The state of a pod's GPU containers, reduced to what is needed to learn from failures and from
 * good runs.
 *
 * @param failure the latest failure of the first GPU container that has failed, if any
 * @param awaitsSandbox whether the kubelet has accepted the pod but has created none of its
 *     containers
 * @param crash a container of the pod, with or without GPUs, that is failing or has just been
 *     restarted after a failure; see {@link #crashAt}
 */
public record GpuContainers(
    @Nullable Failure failure,
    List<Run> runs,
    boolean awaitsSandbox,
    @Nullable Recorded recorded,
    @Nullable Crash crash) {
  /**
   * The pod condition in which Usher records a recognised failure, so that every replica sees it in
   * its watch.
   */
  public static final String CONDITION = "gpu-usher.io/GpuFailure";

  /** The content of the pod's {@link #CONDITION}. */
  public record Recorded(Cause cause, String container, @Nullable Instant time) {}

  public static final GpuContainers NONE = new GpuContainers(null, List.of(), false, null, null);

  /** Returns the pod's crash, unless the container has recovered from it by {@code now}. */
  public Optional<Crash> crashAt(Instant now) {
    return Optional.ofNullable(crash).filter(it -> it.lastsAt(now));
  }

  /**
   * A container that is running and ready, or that has exited successfully.
   *
   * @param readySince when the pod became ready, which is later than {@code started} if a probe
   *     delayed it
   */
  public record Run(
      String container, Instant started, Instant readySince, boolean succeeded, String imageId) {}
}
