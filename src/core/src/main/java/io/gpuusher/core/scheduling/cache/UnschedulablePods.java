package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;

/**
 * The pods that filter left without a node. The scheduler retries such a pod on a cluster event,
 * often before Usher's watch has shown the same event, and then not again for five minutes. So
 * Usher checks these pods again by itself, soon at first and then less often, and requests a retry
 * when one would pass.
 */
public final class UnschedulablePods {
  private static final long FIRST_LOOK_MILLIS = 50;
  private static final long RESERVED_LOOK_MILLIS = 200;
  private static final long SLOWEST_LOOK_MILLIS = 5_000;
  private static final int MAX_LOOKS_AT_ONCE = 16;
  private static final int MAX_PODS = 512;

  /** The due time of a pod whose retry has been requested, so that it is not requested twice. */
  private static final long RETRY_REQUESTED = Long.MAX_VALUE;

  /** The scheduler calls preempt within this time of filter, if it does so in the same attempt. */
  private static final Duration ONE_ATTEMPT = Duration.ofSeconds(5);

  /**
   * An entry is dropped after this time, because the scheduler has then retried the pod by itself.
   */
  private static final Duration LIMIT = Duration.ofMinutes(6);

  private final Map<String, Entry> entries = new LinkedHashMap<>();

  private static final class Entry {
    final String uid;
    final List<String> nodes;
    final boolean reserved;
    final long refusedMillis;
    long dueMillis;
    boolean preemptCalled;

    Entry(String uid, List<String> nodes, boolean reserved, long now) {
      this.uid = uid;
      this.nodes = nodes;
      this.reserved = reserved;
      this.refusedMillis = now;
      this.dueMillis = now + FIRST_LOOK_MILLIS;
    }
  }

  /**
   * Records that filter has refused every node for the pod.
   *
   * @param nodes the nodes on which the scheduler found room for the pod
   * @param reserved whether filter refused one of them only because Usher is holding that room
   */
  public void add(TrackedPod pod, List<String> nodes, boolean reserved, long now) {
    entries.remove(pod.uid());
    entries.put(pod.uid(), new Entry(pod.uid(), nodes, reserved, now));
    if (entries.size() > MAX_PODS) {
      entries.remove(entries.keySet().iterator().next());
    }
  }

  /** Returns the nodes on which pods that wait for a reservation to end have room. */
  public Set<String> awaitedNodes() {
    return entries.values().stream()
        .filter(entry -> entry.reserved)
        .flatMap(entry -> entry.nodes.stream())
        .collect(Collectors.toSet());
  }

  public void remove(String uid) {
    entries.remove(uid);
  }

  /** Returns whether this replica is still going to request the pod's retry when a node opens. */
  public boolean isWatching(String uid) {
    Entry entry = entries.get(uid);
    return entry != null && entry.dueMillis != RETRY_REQUESTED;
  }

  /**
   * Returns true if the scheduler wants to evict for a pod that, in this same attempt, had room
   * that Usher is holding. An earlier attempt does not count: when the scheduler's own filters find
   * no room, it does not call the extender's, and Usher could not trigger the retry of a pod that
   * it then kept from evicting.
   *
   * @param candidates the nodes on which the scheduler would evict. It found no room on them in
   *     this attempt, so an entry that lists one of them is from an earlier attempt.
   */
  public boolean keepFromEvicting(String uid, Set<String> candidates, long now) {
    Entry entry = entries.get(uid);
    if (entry == null || entry.preemptCalled) {
      return false;
    }
    entry.preemptCalled = true;
    return entry.reserved
        && now < entry.refusedMillis + ONE_ATTEMPT.toMillis()
        && entry.nodes.stream().noneMatch(candidates::contains);
  }

  /**
   * Returns the pods that would now pass filter on one of their nodes. A pod is returned once for
   * each time that it was refused.
   */
  public List<Pod> ready(
      Fleet fleet, long now, BiPredicate<TrackedPod, List<String>> passesAnywhere) {
    entries.values().removeIf(entry -> now - entry.refusedMillis > LIMIT.toMillis());
    List<Pod> ready = new ArrayList<>();
    for (Entry entry :
        entries.values().stream()
            .filter(it -> it.dueMillis <= now)
            .sorted(Comparator.comparingLong(it -> it.dueMillis))
            .limit(MAX_LOOKS_AT_ONCE)
            .toList()) {
      long age = now - entry.refusedMillis;
      entry.dueMillis =
          now + Math.min(age, entry.reserved ? RESERVED_LOOK_MILLIS : SLOWEST_LOOK_MILLIS);
      Optional<TrackedPod> waiting = fleet.pod(entry.uid).filter(it -> it.pod().isWaiting());
      if (waiting.isEmpty() && age > SLOWEST_LOOK_MILLIS) {
        remove(entry.uid);
      } else if (waiting.isPresent() && passesAnywhere.test(waiting.get(), entry.nodes)) {
        entry.dueMillis = RETRY_REQUESTED;
        ready.add(waiting.get().pod());
      }
    }
    return ready;
  }
}
