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
 * Finds waiting pods that are held up by a nomination or a reservation of Usher's that has outlived
 * its reason. The only evidence used is the pods themselves, so every replica also cleans up after
 * a replica that has died.
 */
final class Leftovers {
  /**
   * How long a leftover is tolerated. With the time that a replica takes to start, it is gone
   * within 30 s.
   */
  static final long LIMIT_MILLIS = 15_000;

  /** The pause before a withdrawal is sent again, if the watch has not shown its effect. */
  private static final long REPEAT_MILLIS = 1_000;

  /** When each pod was first seen with a nomination of Usher's, by UID. */
  private Map<String, Long> nominatedSince = Map.of();

  /** When each withdrawal was last sent, by UID. */
  private final Map<String, Long> withdrawn = new HashMap<>();

  /**
   * When each pod was first seen waiting for a reservation that this replica does not know, by UID.
   */
  private Map<String, Long> refusedSince = Map.of();

  /**
   * Returns the pods whose nomination must be withdrawn. kube-scheduler can leave a nomination on a
   * pod that fits nowhere. That would keep other pods off the node, and autoscalers would add no
   * node for the pod.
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
   * Returns the pods to retry because another replica refused them for a reservation. That replica
   * requests their retry when the reservation ends, but if it has died, they would wait for five
   * minutes.
   *
   * @param isRefusedHere tells by UID whether this replica refused the pod, and so looks after it
   *     anyway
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

  /**
   * Searches the PodScheduled message for Usher's reason code. There is no typed alternative: the
   * scheduler copies an extender's reasons into that text, and keeps them nowhere else.
   */
  private static boolean awaitsReservation(PodStatus status) {
    PodStatus.Scheduled condition = status.scheduled();
    return condition != null
        && !condition.status()
        && condition.message().contains(ReasonCode.NODE_RESERVED.name());
  }
}
