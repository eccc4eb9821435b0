package io.gpuusher.insight.simulate;

import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.scheduling.Candidates;

/**
 * Implements a {@link Policy} for one simulation run. A chooser may keep state from one pod to the
 * next.
 */
@FunctionalInterface
interface Chooser {
  /**
   * Chooses a node for the pod.
   *
   * @param candidates the nodes that the pod may use and that have room for it; may be empty
   * @return the position of the chosen node in {@code candidates}, or -1 to leave the pod unplaced
   */
  int choose(TrackedPod pod, Candidates candidates);
}
