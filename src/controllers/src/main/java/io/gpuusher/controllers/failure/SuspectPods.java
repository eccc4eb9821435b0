package io.gpuusher.controllers.failure;

import io.gpuusher.controllers.queue.NamespaceTurns;
import io.gpuusher.core.failure.Failure;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetListener;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Listens to the watch, and queues the pods that {@link Examiner} should look at: those with a new
 * container failure, and those that wait for a sandbox. This class is thread-safe.
 */
final class SuspectPods implements FleetListener {
  /**
   * Twice the kubelet's longest restart back-off, so that a crash-looping pod always counts as
   * recent.
   */
  private static final Duration RECENT = Duration.ofMinutes(10);

  /** How long a new pod may lack its sandbox before its Events are read. Most have it by then. */
  private static final Duration SANDBOX_GRACE = Duration.ofSeconds(2);

  private final InstantSource clock;
  private final NamespaceTurns<String> due = new NamespaceTurns<>();

  SuspectPods(InstantSource clock) {
    this.clock = clock;
  }

  /**
   * Queues the pods that were failing before this replica started. Old failures are skipped: an
   * operator may have forgotten their lessons on purpose, or the driver may have been replaced.
   */
  @Override
  public void synced(Fleet fleet) {
    Instant since = clock.instant().minus(RECENT);
    for (TrackedPod tracked : fleet.pods()) {
      Failure failure = tracked.pod().status().gpuContainers().failure();
      if (tracked.pod().holdsResources()
          && (failure == null || failure.ended() == null || failure.ended().isAfter(since))) {
        podChanged(null, tracked, fleet);
      }
    }
  }

  @Override
  public void podChanged(@Nullable TrackedPod before, TrackedPod after, Fleet fleet) {
    Pod pod = after.pod();
    GpuContainers now = pod.status().gpuContainers();
    GpuContainers was = before == null ? GpuContainers.NONE : before.pod().status().gpuContainers();
    if (now.failure() != null && !now.failure().equals(was.failure())) {
      add(pod, clock.instant());
    } else if (now.awaitsSandbox()
        && !was.awaitsSandbox()
        && !pod.spec().runtimeClassName().isEmpty()) {
      add(pod, clock.instant().plus(SANDBOX_GRACE));
    }
  }

  void add(Pod pod, Instant when) {
    due.add(pod.namespace(), pod.uid(), when);
  }

  /** Removes the next pod that is due, and returns its UID. */
  Optional<String> take(Instant now) {
    return due.take(now);
  }
}
