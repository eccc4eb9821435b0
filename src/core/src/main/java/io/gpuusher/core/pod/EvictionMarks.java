package io.gpuusher.core.pod;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The annotations by which a pod's author tells the cluster autoscaler, Karpenter or the
 * descheduler whether the pod may be evicted. {@code usher defrag} honours them all, so that a
 * workload that is already protected needs no further annotation.
 */
public final class EvictionMarks {
  private static final String SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict";
  private static final String SAFE_VOLUMES = SAFE_TO_EVICT + "-local-volumes";

  /** Karpenter's present annotation, and the one that it replaced. */
  private static final List<String> OF_KARPENTER =
      List.of("karpenter.sh/do-not-disrupt", "karpenter.sh/do-not-evict");

  /** The descheduler looks only at whether this annotation is present. */
  private static final String OF_DESCHEDULER = "descheduler.alpha.kubernetes.io/prefer-no-eviction";

  private EvictionMarks() {}

  public static boolean isMark(String annotation) {
    return annotation.startsWith(SAFE_TO_EVICT)
        || OF_KARPENTER.contains(annotation)
        || annotation.equals(OF_DESCHEDULER);
  }

  /**
   * Returns the annotation that forbids evicting the pod, if it has one. A value that does not
   * clearly allow an eviction, such as a duration or a misspelling, forbids it.
   */
  public static Optional<String> forbidding(Pod pod) {
    if (!has(pod, SAFE_TO_EVICT, "true") && pod.annotations().containsKey(SAFE_TO_EVICT)) {
      return Optional.of(SAFE_TO_EVICT);
    }
    return Stream.concat(
            OF_KARPENTER.stream().filter(key -> !has(pod, key, "false")), Stream.of(OF_DESCHEDULER))
        .filter(pod.annotations()::containsKey)
        .findFirst();
  }

  /** Returns the first local volume whose data the pod's author has not declared expendable. */
  public static Optional<String> volumeWithLocalData(Pod pod) {
    if (pod.spec().localVolumes().isEmpty() || has(pod, SAFE_TO_EVICT, "true")) {
      return Optional.empty();
    }
    List<String> expendable =
        List.of(pod.annotations().getOrDefault(SAFE_VOLUMES, "").strip().split("\\s*,\\s*", -1));
    return pod.spec().localVolumes().stream().filter(it -> !expendable.contains(it)).findFirst();
  }

  private static boolean has(Pod pod, String annotation, String value) {
    return pod.annotations().getOrDefault(annotation, "").strip().equalsIgnoreCase(value);
  }
}
