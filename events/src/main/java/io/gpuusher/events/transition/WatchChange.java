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

/** Something that the watches showed. */
public sealed interface WatchChange {
  /**
   * A pod's new state.
   *
   * @param node the node it is bound to, if that is known
   * @param lateSince set when the watch was behind: the change happened at some time after this
   */
  record PodSeen(
      TrackedPod pod,
      boolean deleted,
      @Nullable NodeState node,
      Instant seen,
      @Nullable Instant lateSince)
      implements WatchChange {}

  /** No change to a pod before that time is still to come. */
  record Current(Instant asOf) implements WatchChange {}

  /**
   * A node's new state.
   *
   * @param node null when it was deleted
   * @param pods those that hold GPUs there
   */
  record NodeSeen(
      String name, long position, @Nullable Node node, List<TrackedPod> pods, Instant seen)
      implements WatchChange {}

  /**
   * All that exists, after a time without watching.
   *
   * @param cause null when another list's gap covers this one too
   * @param asOf the time up to which it has every change to pods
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

  /** A pod with claims that the fleet does not track, because it knows of no GPU in them. */
  static TrackedPod withoutGpus(Pod pod) {
    return new TrackedPod(pod, Needs.NONE, ClaimedResources.wasAdmittedWithGpus(pod));
  }

  /** 0 for a version that is not a number: it proves nothing, and at worst causes a repeat. */
  static long position(String resourceVersion) {
    try {
      return Long.parseLong(resourceVersion);
    } catch (NumberFormatException e) {
      return 0;
    }
  }
}
