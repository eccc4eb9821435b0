package io.gpuusher.core.fleet;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.pod.Pod;
import java.util.HashMap;
import java.util.Map;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/**
 * Indexes the pods that have no node yet, for {@link FleetBuilder}. This class is not thread-safe,
 * but the maps that it returns are immutable and go into snapshots.
 */
final class PendingPods {
  /** The name of the scheduler of each pod that has been in a queue, by UID. */
  private final Map<String, String> schedulers = new HashMap<>();

  /**
   * The resource version at which each waiting pod was first seen, by UID. kube-scheduler gives a
   * pod its place in the queue then, even if the pod still has a scheduling gate.
   */
  private final Map<String, String> firstVersions = new HashMap<>();

  private PMap<String, SchedulerQueue> queues = HashTreePMap.empty();
  private PMap<String, TrackedPod> waiting = HashTreePMap.empty();
  private PMap<String, PMap<String, TrackedPod>> byGroup = HashTreePMap.empty();
  private long arrivals;

  long arrivals() {
    return arrivals;
  }

  PMap<String, SchedulerQueue> queues() {
    return queues;
  }

  PMap<String, TrackedPod> waiting() {
    return waiting;
  }

  PMap<String, PMap<String, TrackedPod>> byGroup() {
    return byGroup;
  }

  /** Updates the queue of the pod's scheduler, for a pod with or without GPUs. */
  void put(Pod pod) {
    String scheduler = pod.spec().scheduler();
    SchedulerQueue queue = queues.getOrDefault(scheduler, SchedulerQueue.EMPTY);
    if (pod.isWaiting()) {
      firstVersions.putIfAbsent(pod.uid(), pod.resourceVersion());
    } else {
      firstVersions.remove(pod.uid());
    }
    if (pod.isWaiting() && !pod.spec().gated()) {
      boolean isNew = schedulers.put(pod.uid(), scheduler) == null;
      arrivals += isNew && pod.isGpuPod() ? 1 : 0;
      set(scheduler, queue.with(pod, requireNonNull(firstVersions.get(pod.uid()))));
    } else if (!pod.holdsResources()) {
      dequeue(pod.uid());
    } else if (queue.unbound().containsKey(pod.uid())) {
      set(scheduler, queue.bound(pod.uid(), pod.spec().nodeName()));
    }
  }

  void putGpuPod(TrackedPod pod) {
    removeGpuPod(pod.uid());
    if (pod.pod().isWaiting()) {
      waiting = waiting.plus(pod.uid(), pod);
      String group = PodGroup.keyOf(pod);
      if (group != null) {
        byGroup =
            byGroup.plus(
                group, byGroup.getOrDefault(group, HashTreePMap.empty()).plus(pod.uid(), pod));
      }
    }
  }

  void remove(String uid) {
    firstVersions.remove(uid);
    dequeue(uid);
    removeGpuPod(uid);
  }

  private void dequeue(String uid) {
    String scheduler = schedulers.remove(uid);
    if (scheduler != null) {
      set(scheduler, queues.getOrDefault(scheduler, SchedulerQueue.EMPTY).without(uid));
    }
  }

  private void set(String scheduler, SchedulerQueue queue) {
    queues =
        queue.unbound().isEmpty() && queue.lastBound().isEmpty()
            ? queues.minus(scheduler)
            : queues.plus(scheduler, queue);
  }

  private void removeGpuPod(String uid) {
    TrackedPod before = waiting.get(uid);
    waiting = waiting.minus(uid);
    String group = before == null ? null : PodGroup.keyOf(before);
    if (group != null) {
      PMap<String, TrackedPod> rest = requireNonNull(byGroup.get(group)).minus(uid);
      byGroup = rest.isEmpty() ? byGroup.minus(group) : byGroup.plus(group, rest);
    }
  }
}
