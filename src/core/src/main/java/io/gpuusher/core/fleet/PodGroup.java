package io.gpuusher.core.fleet;

import io.gpuusher.core.pod.Pod;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Pods that work together, such as the workers of a training job. Scoring tries to keep a group's
 * pods close to each other. The group is declared in the pod's needs, or recognised from the labels
 * of well-known controllers.
 *
 * @param key identifies the group within the cluster, and begins with the namespace
 * @param size the number of pods that the group will have, or 0 if its pods do not say
 * @param several whether more than one pod is expected. Most plain Jobs have just one.
 */
public record PodGroup(String key, int size, boolean several) {
  /**
   * The labels that name a group. The most specific comes first, because the pods of a JobSet also
   * belong to Jobs.
   */
  private static final List<String> LABELS =
      List.of(
          "leaderworkerset.sigs.k8s.io/group-key",
          "jobset.sigs.k8s.io/jobset-name",
          "training.kubeflow.org/job-name",
          "ray.io/cluster",
          "kueue.x-k8s.io/pod-group-name",
          "batch.kubernetes.io/job-name",
          "job-name");

  private static final Set<String> OWNERS = Set.of("Job", "PyTorchJob", "MPIJob", "RayCluster");
  private static final List<String> SIZE_ANNOTATIONS =
      List.of("leaderworkerset.sigs.k8s.io/size", "kueue.x-k8s.io/pod-group-total-count");
  private static final String TORCHRUN_NODES = "PET_NNODES";
  private static final String JOB_INDEX = "batch.kubernetes.io/job-completion-index";
  private static final Pattern JOB_KEY =
      Pattern.compile("^[^/]*/(?:Job|(?:batch.kubernetes.io/)?job-name)=");
  private static final Pattern COUNT = Pattern.compile("\\d{1,6}");

  public static @Nullable PodGroup of(TrackedPod tracked) {
    String key = keyOf(tracked);
    if (key == null) {
      return null;
    }
    int size = sizeOf(tracked.pod());
    boolean plainJob =
        tracked.needs().group().isEmpty()
            && JOB_KEY.matcher(key).find()
            && !tracked.pod().labels().containsKey(JOB_INDEX);
    return new PodGroup(key, size, size > 1 || (size == 0 && !plainJob));
  }

  public static @Nullable String keyOf(TrackedPod tracked) {
    String name =
        tracked.needs().group().isEmpty() ? nameOf(tracked.pod()) : tracked.needs().group();
    return name == null ? null : tracked.pod().namespace() + "/" + name;
  }

  private static @Nullable String nameOf(Pod pod) {
    if (!pod.spec().podGroup().isEmpty()) {
      return "PodGroup=" + pod.spec().podGroup();
    }
    String set = pod.labels().get("leaderworkerset.sigs.k8s.io/name");
    String index = pod.labels().get("leaderworkerset.sigs.k8s.io/group-index");
    if (set != null && index != null) {
      return "LeaderWorkerSet=" + set + "/" + index;
    }
    for (String label : LABELS) {
      String value = pod.labels().get(label);
      if (value != null) {
        return label + "=" + value;
      }
    }
    Pod.Owner owner = pod.owner();
    return owner != null && OWNERS.contains(owner.kind())
        ? owner.kind() + "=" + owner.name()
        : null;
  }

  private static int sizeOf(Pod pod) {
    return Stream.concat(
            SIZE_ANNOTATIONS.stream().map(key -> pod.annotations().getOrDefault(key, "")),
            pod.spec().containers().stream().map(it -> it.env().getOrDefault(TORCHRUN_NODES, "")))
        .filter(COUNT.asMatchPredicate())
        .mapToInt(Integer::parseInt)
        .findFirst()
        .orElse(0);
  }
}
