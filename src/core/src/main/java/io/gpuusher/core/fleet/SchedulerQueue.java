package io.gpuusher.core.fleet;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/**
 * The pods, with or without GPUs, that one scheduler may be binding right now. The extender reads
 * the queues of other schedulers, so as not to give away room that they are about to use.
 *
 * @param unbound the waiting pods by UID. An entry stays the same instance until it changes.
 * @param lastBound the last 64 pods that the scheduler bound and that still exist, oldest first
 */
public record SchedulerQueue(PMap<String, Entry> unbound, List<Binding> lastBound) {
  public static final SchedulerQueue EMPTY = new SchedulerQueue(HashTreePMap.empty(), List.of());

  private static final int LAST_BOUND = 64;

  /**
   * The resources that a waiting pod requests, and the nodes that it accepts.
   *
   * @param unschedulable the scheduler has found no node, and tries again when the cluster changes
   * @param joinedAt the pod's resource version when it was first seen, with or without a gate
   */
  public record Entry(
      String uid,
      Resources request,
      NodeConstraints constraints,
      boolean unschedulable,
      String joinedAt) {}

  /** A pod that has left the queue because it was bound to this node. */
  public record Binding(Entry pod, String node) {}

  SchedulerQueue with(Pod pod, String joinedAt) {
    var entry =
        new Entry(
            pod.uid(),
            Resources.of(pod.spec()),
            pod.spec().constraints(),
            pod.status().unschedulable(),
            joinedAt);
    return entry.equals(unbound.get(pod.uid()))
        ? this
        : new SchedulerQueue(unbound.plus(pod.uid(), entry), lastBound);
  }

  SchedulerQueue bound(String uid, String node) {
    List<Binding> last = new ArrayList<>(lastBound);
    if (last.size() == LAST_BOUND) {
      last.remove(0);
    }
    last.add(new Binding(requireNonNull(unbound.get(uid)), node));
    return new SchedulerQueue(unbound.minus(uid), Collections.unmodifiableList(last));
  }

  SchedulerQueue without(String uid) {
    return new SchedulerQueue(
        unbound.minus(uid), lastBound.stream().filter(it -> !it.pod().uid().equals(uid)).toList());
  }
}
