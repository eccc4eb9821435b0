package io.gpuusher.core.defrag;

import io.gpuusher.core.fleet.PodGroup;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.EvictionMarks;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Decides which running pods may be moved, and for which waiting pods room may be made. Each answer
 * is a clause in which "it" is the pod. Where Usher cannot tell that a move is harmless, the pod
 * stays.
 */
record MoveRules(SchedulerFilters filters, Map<String, String> pinned) {
  /** The controllers that replace an evicted pod, and count no failure. */
  private static final Set<String> REPLACING =
      Set.of("ReplicaSet", "StatefulSet", "ReplicationController");

  /** Schedulers that hold pods back by queues and gangs of their own, which Usher does not read. */
  private static final Pattern BATCH_SCHEDULER =
      Pattern.compile("volcano|kai-scheduler|runai-scheduler|yunikorn|koord-scheduler");

  private static final String COSCHEDULING_LABEL = "scheduling.x-k8s.io/pod-group";

  /** Returns why a running pod must stay on its node, whichever pod waits for that node. */
  Optional<String> whyItStays(TrackedPod tracked) {
    Pod pod = tracked.pod();
    return ofController(pod)
        .or(() -> ofWorkload(tracked))
        .or(() -> EvictionMarks.forbidding(pod).map(mark -> "it has the annotation " + mark))
        .or(
            () ->
                EvictionMarks.volumeWithLocalData(pod)
                    .map(name -> "its volume " + Text.plain(name, 63) + " holds local data"))
        .or(() -> Optional.ofNullable(pinned.get(pod.key())))
        .or(() -> unpredictable(pod));
  }

  /** Returns why Usher cannot tell where the scheduler would accept this pod or its successor. */
  Optional<String> unpredictable(Pod pod) {
    if (!pod.spec().claims().isEmpty()) {
      return Optional.of("it has DRA claims, whose selectors only the scheduler evaluates");
    }
    if (!pod.spec().podGroup().isEmpty()
        || pod.labels().containsKey(COSCHEDULING_LABEL)
        || BATCH_SCHEDULER.matcher(pod.spec().scheduler()).matches()) {
      return Optional.of("its scheduler places it by a queue or a gang, which Usher does not read");
    }
    return filters.unknown(pod);
  }

  private static Optional<String> ofController(Pod pod) {
    Pod.Owner owner = pod.owner();
    if (pod.isMirror()) {
      return Optional.of("it is a static pod");
    }
    if (owner == null) {
      return Optional.of("no controller would create it again");
    }
    if (REPLACING.contains(owner.kind())) {
      return Optional.empty();
    }
    return Optional.of(
        switch (owner.kind()) {
          case "DaemonSet" -> "its DaemonSet ties it to the node";
          case "Job" -> "its Job would lose the pod's work, and may count a failure";
          default -> "its " + Text.plain(owner.kind(), 63) + " may count an eviction as a failure";
        });
  }

  private static Optional<String> ofWorkload(TrackedPod tracked) {
    Pod pod = tracked.pod();
    if (pod.status().deletion() != null) {
      return Optional.of("it is already terminating");
    }
    if (pod.labels().keySet().stream().anyMatch(key -> key.startsWith("kueue.x-k8s.io/"))) {
      return Optional.of("Kueue manages it, and might not admit its successor");
    }
    if (PodGroup.keyOf(tracked) != null) {
      return Optional.of("it belongs to a group of pods that work together");
    }
    return Hold.isIgnoredBy(pod)
        ? Optional.of("it tolerates every taint, so its successor could come back to the node")
        : Optional.empty();
  }
}
