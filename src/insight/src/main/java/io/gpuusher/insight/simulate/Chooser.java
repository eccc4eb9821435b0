package io.gpuusher.insight.simulate;

import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.scheduling.Candidates;

/** Picks a node for each pod of one run. */
@FunctionalInterface
interface Chooser {
  /**
   * Chooses among the nodes that may take the pod.
   *
   * @param candidates those that have room for it; perhaps none
   * @return the place of one of them, or -1
   */
  int choose(TrackedPod pod, Candidates candidates);
}
