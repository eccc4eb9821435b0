package io.gpuusher.events.transition;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.outbox.WatchedKind;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A message from the cluster watch to the journal: a changed object, a whole list, or a
 * confirmation that the pod watch is current.
 */
public sealed interface WatchChange {
  /**
   * A pod's new state.
   *
   * @param node the node to which the pod is bound, if that is known
   * @param lateSince null unless the watch was lagging, in which case the change happened at some
   *     unknown time after this
   */
  record PodSeen(
      TrackedPod pod,
      boolean deleted,
      @Nullable NodeState node,
      Instant seen,
      @Nullable Instant lateSince)
      implements WatchChange {}

  /** A confirmation that every change to a pod up to {@code asOf} has been delivered. */
  record Current(Instant asOf) implements WatchChange {}

  /**
   * A node's new state.
   *
   * @param position the node's resource version as a number
   * @param node the node, or null if it was deleted
   * @param pods the pods that hold GPUs on the node
   */
  record NodeSeen(
      String name, long position, @Nullable Node node, List<TrackedPod> pods, Instant seen)
      implements WatchChange {}

  /**
   * All objects of one kind, after a period in which changes were not recorded.
   *
   * @param position the resource version of the list
   * @param cause the cause of the gap, or null if this list needs no gap event of its own
   * @param asOf the time up to which the list includes every change to pods
   */
  record Listed(
      WatchedKind kind,
      long position,
      Fleet fleet,
      @Nullable GapCause cause,
      Instant unwatchedSince,
      Instant asOf,
      Instant seen)
      implements WatchChange {}

  /**
   * Wraps a pod with claims that the fleet does not track as a GPU pod. It may still need events,
   * since its claims may have held GPUs before they were deleted.
   */
  static TrackedPod withoutGpus(Pod pod) {
    return new TrackedPod(pod, Needs.NONE, ClaimedResources.wasAdmittedWithGpus(pod));
  }

  /**
   * Returns a resource version as a number, or 0 if it is not numeric. A position of 0 proves no
   * delivery, so at worst it causes a duplicate.
   */
  static long position(String resourceVersion) {
    try {
      return Long.parseLong(resourceVersion);
    } catch (NumberFormatException e) {
      return 0;
    }
  }
}
