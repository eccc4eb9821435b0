package io.gpuusher.core.pod;

import io.gpuusher.core.failure.GpuContainers;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How far a pod has come. Times are the API server's or the kubelet's.
 *
 * @param nominatedNode empty unless the pod has preempted others
 * @param started when the kubelet took the pod on, having given it its devices
 * @param ended when the last container stopped, once all have; null where the status does not say
 * @param deletion when deletion was asked for
 * @param deletionDeadline the deletion timestamp: {@code deletion} plus the grace period
 * @param written for a finished pod without {@code ended}, when it was last written to
 */
public record PodStatus(
    String phase,
    String nominatedNode,
    @Nullable Scheduled scheduled,
    @Nullable Instant created,
    @Nullable Instant started,
    @Nullable Instant ended,
    @Nullable Instant deletion,
    @Nullable Instant deletionDeadline,
    @Nullable Instant written,
    GpuContainers gpuContainers) {
  public static final PodStatus NEW =
      new PodStatus("Pending", "", null, null, null, null, null, null);

  /** Of a pod whose containers have no status yet. */
  public PodStatus(
      String phase,
      String nominatedNode,
      @Nullable Scheduled scheduled,
      @Nullable Instant created,
      @Nullable Instant started,
      @Nullable Instant ended,
      @Nullable Instant deletion,
      @Nullable Instant deletionDeadline) {
    this(
        phase,
        nominatedNode,
        scheduled,
        created,
        started,
        ended,
        deletion,
        deletionDeadline,
        null,
        GpuContainers.NONE);
  }

  /** The PodScheduled condition. */
  public record Scheduled(boolean status, String reason, String message, @Nullable Instant since) {}

  public boolean finished() {
    return phase.equals("Succeeded") || phase.equals("Failed");
  }

  /** Whether a scheduler has tried, and found no node. */
  public boolean unschedulable() {
    return scheduled != null && !scheduled.status() && scheduled.reason().equals("Unschedulable");
  }
}
