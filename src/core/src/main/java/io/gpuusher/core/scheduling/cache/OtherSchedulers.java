package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.SchedulerQueue;
import io.gpuusher.core.fleet.SchedulerQueue.Binding;
import io.gpuusher.core.fleet.SchedulerQueue.Entry;
import io.gpuusher.core.node.Resources;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Follows what the other schedulers are binding. Each scheduler books room in its own memory only,
 * and the kubelet fails the pod that comes second.
 *
 * <p>The watch cannot tell a pod that is about to be bound from one that its scheduler holds back,
 * as Volcano does with a job over its quota. So all evidence here expires within seconds.
 */
@SuppressWarnings(
    "ReferenceEquality") // Unchanged parts are the same instance in successive snapshots.
public final class OtherSchedulers {
  /**
   * The time within which a scheduler is assumed to react to a new pod, a binding or freed room.
   */
  static final long REACTION_MILLIS = 3_000;

  /**
   * Pods come in bursts, so for this long after a binding one more pod of that kind is expected.
   */
  private static final long BURST_MILLIS = 1_000;

  /**
   * Bindings that go on for longer are a continuous stream, which may never end. Filter waits for
   * it only where it is fast enough to make a collision likely.
   */
  private static final long LONGEST_BURST_MILLIS = 4_000;

  /** One scheduler's queue, with the time at which this replica first saw each part of it. */
  private static final class Seen {
    SchedulerQueue queue = SchedulerQueue.EMPTY;
    IdentityHashMap<Entry, Long> unbound = new IdentityHashMap<>();
    IdentityHashMap<Binding, Long> bound = new IdentityHashMap<>();
    long firstBindingMillis;
    long lastBindingMillis = Long.MIN_VALUE;

    void update(SchedulerQueue next, long now) {
      if (next.unbound() != queue.unbound()) {
        unbound = stamp(next.unbound().values(), unbound, now);
      }
      if (next.lastBound() != queue.lastBound()) {
        if (!next.lastBound().stream().allMatch(bound::containsKey)) {
          firstBindingMillis = now < lastBindingMillis + BURST_MILLIS ? firstBindingMillis : now;
          lastBindingMillis = now;
        }
        bound = stamp(next.lastBound(), bound, now);
      }
      queue = next;
    }
  }

  private final Map<String, Seen> seen = new HashMap<>();

  public void update(Fleet fleet, long now) {
    seen.keySet().retainAll(fleet.queues().keySet());
    fleet.queues().forEach((name, queue) -> see(name, queue, now));
  }

  /**
   * Returns what the schedulers other than {@code ours} may be taking at this moment.
   *
   * @param unplaced supplies the total requests of Usher's own pods in flight whose node it cannot
   *     predict
   */
  public Contention contention(
      String ours,
      Resources request,
      Fleet fleet,
      NodeInfo[] nodeInfos,
      Supplier<Resources> unplaced,
      long now) {
    var contention = new Contention(request, nodeInfos, unplaced, now);
    fleet
        .queues()
        .forEach(
            (name, queue) -> {
              if (!name.equals(ours)) {
                addRivals(see(name, queue, now), contention, now);
              }
            });
    return contention;
  }

  private static void addRivals(Seen other, Contention contention, long now) {
    other.unbound.forEach(
        (pod, since) -> {
          if (!pod.unschedulable() && now < since + REACTION_MILLIS) {
            contention.rivalsLike(pod).queued++;
          } else {
            contention.rivalsLike(pod).parked++;
          }
        });
    boolean inBurst = now < other.firstBindingMillis + LONGEST_BURST_MILLIS;
    other.bound.forEach(
        (binding, since) -> {
          if (now < since + REACTION_MILLIS) {
            contention.addBinding(binding);
          }
          if (inBurst && now < since + BURST_MILLIS) {
            contention.rivalsLike(binding.pod()).queued++;
          } else if (now < since + BURST_MILLIS) {
            contention.rivalsLike(binding.pod()).streaming++;
          }
        });
  }

  private Seen see(String scheduler, SchedulerQueue queue, long now) {
    Seen known = seen.computeIfAbsent(scheduler, name -> new Seen());
    known.update(queue, now);
    return known;
  }

  private static <T> IdentityHashMap<T, Long> stamp(
      Collection<T> items, IdentityHashMap<T, Long> known, long now) {
    var stamps = new IdentityHashMap<T, Long>(items.size());
    items.forEach(item -> stamps.put(item, known.getOrDefault(item, now)));
    return stamps;
  }
}
