package io.gpuusher.core.fleet;

import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Hears of GPU pods and GPU nodes, in order, on the one writer thread, which it must not hold up.
 * The snapshot it is given includes the change, and perhaps a few later ones.
 */
public interface FleetListener {
  /** The two watches, each with its own order. */
  enum Watched {
    PODS,
    NODES
  }

  /**
   * Before the first change that a relist causes.
   *
   * @param lastHeard when the lost watch was last known to be current
   */
  default void relisting(Watched what, Instant lastHeard) {}

  /**
   * After the last change that a list causes. For the first lists, it comes just before {@link
   * #synced}, with the version that the fleet has reached by then.
   */
  default void listed(Watched what, String resourceVersion, Fleet fleet) {}

  /**
   * Every change to pods before that time has been passed on. It comes after each watch of pods
   * that the API server has confirmed, and before each list of pods ends.
   */
  default void current(Instant asOf, Fleet fleet) {}

  /** Once, when the first lists are complete. No change is told before it. */
  default void synced(Fleet fleet) {}

  /** A change that a relist found may have skipped states. */
  default void podChanged(@Nullable TrackedPod before, TrackedPod after, Fleet fleet) {}

  /**
   * A pod replaced by one of the same name is a deletion and an arrival.
   *
   * @param finalStateUnknown the deletion itself was missed, so {@code last} may be out of date
   */
  default void podDeleted(TrackedPod last, boolean finalStateUnknown, Fleet fleet) {}

  /**
   * A change to one of {@link Claims#podsWithoutGpus}. The pod may have been a GPU pod until now,
   * as when its claim was given another kind of device.
   */
  default void podWithoutGpusChanged(Pod pod, boolean deleted, Fleet fleet) {}

  /** Null before a GPU node came, and after it went. */
  default void nodeChanged(@Nullable Node before, @Nullable Node after, Fleet fleet) {}
}
