package io.gpuusher.core.fleet;

import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Receives the changes to GPU pods and GPU nodes, in order. The event stream is built on these
 * calls. They run on the watch's single writer thread, so a listener must not block. The snapshot
 * given with a change includes that change, and perhaps a few later ones.
 */
public interface FleetListener {
  /** The two watches. Changes are ordered within each, but not between them. */
  enum Watched {
    PODS,
    NODES
  }

  /**
   * Called before the first change that a relist causes.
   *
   * @param lastHeard when the lost watch was last known to be current
   */
  default void relisting(Watched what, Instant lastHeard) {}

  /**
   * Called after the last change that a list causes. For the initial lists, the call comes just
   * before {@link #synced}, with the resource version that the fleet has reached by then.
   */
  default void listed(Watched what, String resourceVersion, Fleet fleet) {}

  /**
   * Reports that every change to pods before {@code asOf} has been delivered. Called after each
   * watch of pods that the API server has ended on time, and before each list of pods ends.
   */
  default void current(Instant asOf, Fleet fleet) {}

  /** Called once, when the initial lists are complete. No change is reported before this call. */
  default void synced(Fleet fleet) {}

  /**
   * Called when a GPU pod appears or changes. After a relist, states in between may have been
   * missed.
   */
  default void podChanged(@Nullable TrackedPod before, TrackedPod after, Fleet fleet) {}

  /**
   * Called when a GPU pod is deleted. A pod that is replaced by another of the same name is
   * reported as a deletion followed by a new pod.
   *
   * @param finalStateUnknown the watch missed the deletion itself, so {@code last} may be out of
   *     date
   */
  default void podDeleted(TrackedPod last, boolean finalStateUnknown, Fleet fleet) {}

  /**
   * Called when one of the {@link Claims#podsWithoutGpus} changes. The pod may have been a GPU pod
   * until now, as when its claim was allocated another kind of device.
   */
  default void podWithoutGpusChanged(Pod pod, boolean deleted, Fleet fleet) {}

  /**
   * Called when a GPU node changes. {@code before} is null for a new node, and {@code after} for a
   * removed node.
   */
  default void nodeChanged(@Nullable Node before, @Nullable Node after, Fleet fleet) {}
}
