package io.gpuusher.core.scheduling;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Finds the waiting pods on which Usher has left something that has outlived its reason. It goes by
 * the pods alone, so every replica also cleans up after one that has died.
 */
final class Leftovers {
  /** With the time that a replica takes to start, a leftover is gone within 30 s. */
  static final long LIMIT_MILLIS = 15_000;

  /** The pause before a patch is sent again, if the watch has not shown its effect. */
  private static final long REPEAT_MILLIS = 1_000;

  /** Since when each pod has had a nomination of Usher's, by UID. */
  private Map<String, Long> nominatedSince = Map.of();

  /** When each withdrawal was last sent, by UID. */
  private final Map<String, Long> withdrawn = new HashMap<>();

  /** Since when each pod has waited for a reservation that this replica does not know, by UID. */
  private Map<String, Long> refusedSince = Map.of();

  /**
   * The pods whose nomination is to be withdrawn. kube-scheduler can leave one on a pod that fits
   * nowhere. It would keep other pods off that node, and autoscalers would add no node for the pod.
   */
  List<Pod> staleNominations(Fleet fleet, long now) {
    Map<String, Long> since = new HashMap<>();
    withdrawn.values().removeIf(sent -> now >= sent + REPEAT_MILLIS);
    List<Pod> stale = new ArrayList<>();
    for (TrackedPod tracked : fleet.waiting()) {
      Pod pod = tracked.pod();
      if (!pod.annotations().containsKey(Nomination.ANNOTATION)) {
        continue;
      }
      long first = nominatedSince.getOrDefault(pod.uid(), now);
      since.put(pod.uid(), first);
      if ((pod.status().unschedulable()
              || Nominator.mayCauseEviction(pod, fleet)
              || now >= first + LIMIT_MILLIS)
          && withdrawn.putIfAbsent(pod.uid(), now) == null) {
        stale.add(pod);
      }
    }
    nominatedSince = since;
    return stale;
  }

  /**
   * The pods to try again because another replica refused them for a reservation. That replica
   * wakes them when the reservation ends, but if it has died, they would wait for five minutes.
   *
   * @param isRefusedHere takes a UID
   */
  List<Pod> refusedElsewhere(Fleet fleet, Predicate<String> isRefusedHere, long now) {
    Map<String, Long> since = new HashMap<>();
    List<Pod> due = new ArrayList<>();
    for (TrackedPod tracked : fleet.waiting()) {
      if (awaitsReservation(tracked.pod().status()) && !isRefusedHere.test(tracked.uid())) {
        long first = refusedSince.getOrDefault(tracked.uid(), now);
        if (now < first + LIMIT_MILLIS) {
          since.put(tracked.uid(), first);
        } else {
          due.add(tracked.pod());
        }
      }
    }
    refusedSince = since;
    return due;
  }

  /** The scheduler copies the extender's reasons into the message, and keeps them nowhere else. */
  private static boolean awaitsReservation(PodStatus status) {
    PodStatus.Scheduled condition = status.scheduled();
    return condition != null
        && !condition.status()
        && condition.message().contains(ReasonCode.NODE_RESERVED.name());
  }
}
