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

/** The pods that are due to be examined. Safe for any thread. */
final class SuspectPods implements FleetListener {
  /** The kubelet's longest back-off, twice. */
  private static final Duration RECENT = Duration.ofMinutes(10);

  /** Most pods have their sandbox by then. */
  private static final Duration FIRST_LOOK = Duration.ofSeconds(2);

  private final InstantSource clock;
  private final NamespaceTurns<String> due = new NamespaceTurns<>();

  SuspectPods(InstantSource clock) {
    this.clock = clock;
  }

  /** An old failure may have been forgotten on purpose, or be of a driver that has gone. */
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
      add(pod, clock.instant().plus(FIRST_LOOK));
    }
  }

  void add(Pod pod, Instant when) {
    due.add(pod.namespace(), pod.uid(), when);
  }

  /** The UID of the next pod that is due. */
  Optional<String> take(Instant now) {
    return due.take(now);
  }
}
