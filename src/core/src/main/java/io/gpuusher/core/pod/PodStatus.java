package io.gpuusher.core.pod;

import io.gpuusher.core.failure.GpuContainers;
import java.time.Instant;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a pod's status that Usher reads. All times come from the API server or the kubelet.
 *
 * @param nominatedNode {@code status.nominatedNodeName}, which preemption or Usher sets; otherwise
 *     empty
 * @param started when the kubelet admitted the pod, having allocated its devices
 * @param ended when the last container stopped, once all have; null if the status does not say
 * @param deletion when deletion was requested
 * @param deletionDeadline the deletion timestamp: {@code deletion} plus the grace period
 * @param written when a finished pod without {@code ended} was last written to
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
  private static final Pattern MISSING_VOLUME = Pattern.compile("[Pp]ersistent[Vv]olume[Cc]laim");

  public static final PodStatus NEW =
      new PodStatus("Pending", "", null, null, null, null, null, null);

  /** Creates the status of a pod whose containers have no status yet. */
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

  /** Returns whether a scheduler has tried the pod and found no node. */
  public boolean unschedulable() {
    return scheduled != null && !scheduled.status() && scheduled.reason().equals("Unschedulable");
  }

  /**
   * Returns whether the scheduler could not place the pod because a PersistentVolumeClaim is
   * missing, unbound or in use. No amount of free room helps such a pod.
   */
  public boolean lacksVolume() {
    return scheduled != null
        && !scheduled.status()
        && MISSING_VOLUME.matcher(scheduled.message()).find();
  }

  /** Returns whether the scheduler's last attempt ended in an error, such as a failed binding. */
  public boolean hasSchedulerError() {
    return scheduled != null && !scheduled.status() && scheduled.reason().equals("SchedulerError");
  }
}
