package io.gpuusher.core.pod;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a pod asks of Kueue, which will choose a ResourceFlavor for the pod from its spec. Admission
 * uses this to find the flavors among which Kueue chooses.
 *
 * @param localQueue the name of a LocalQueue in the pod's namespace
 * @param pods how many such pods Kueue must admit together
 * @param topologyAware whether the pod asks for topology-aware scheduling
 * @param requiredTopology the node label whose value all the pods must share, or empty
 */
public record QueueRequest(
    String localQueue, int pods, boolean topologyAware, String requiredTopology) {
  public static final String QUEUE_LABEL = "kueue.x-k8s.io/queue-name";

  /** Kueue reads this key both as a label and as an annotation. */
  public static final String PREBUILT_WORKLOAD = "kueue.x-k8s.io/prebuilt-workload-name";

  /** The annotations that ask for topology-aware scheduling begin with this. */
  public static final String POD_SET_PREFIX = "kueue.x-k8s.io/podset-";

  /** Kueue puts this label on a pod, or on its template, when it has chosen the flavor. */
  private static final String POD_SET_LABEL = "kueue.x-k8s.io/podset";

  private static final String GROUP_SIZE = "kueue.x-k8s.io/pod-group-total-count";
  private static final Pattern COUNT = Pattern.compile("[1-9]\\d{0,8}");

  /** Returns the request, unless Kueue has chosen already or chooses from another object. */
  public static Optional<QueueRequest> of(Pod pod) {
    String queue = pod.labels().getOrDefault(QUEUE_LABEL, "");
    if (queue.isEmpty() || isAdmitted(pod) || hasWorkloadAlready(pod)) {
      return Optional.empty();
    }
    Map<String, String> annotations = pod.annotations();
    String size = annotations.getOrDefault(GROUP_SIZE, "");
    return Optional.of(
        new QueueRequest(
            queue,
            COUNT.matcher(size).matches() ? Integer.parseInt(size) : 1,
            Stream.of("required", "preferred", "unconstrained", "slice-required")
                .anyMatch(it -> annotations.containsKey(POD_SET_PREFIX + it + "-topology")),
            annotations.getOrDefault(POD_SET_PREFIX + "required-topology", "")));
  }

  /** Whether Kueue has chosen the pod's flavor, and has copied its labels to the nodeSelector. */
  public static boolean isAdmitted(Pod pod) {
    return pod.labels().containsKey(POD_SET_LABEL);
  }

  /**
   * Returns a workload's template as one pod of a Kueue pod group, which is the form that {@link
   * #of} reads. The result is only for deciding, and is never written to the cluster. With an empty
   * {@code localQueue}, the template is returned as it is.
   */
  public static Pod asQueued(Pod template, String localQueue, int pods) {
    if (localQueue.isEmpty()) {
      return template;
    }
    Map<String, String> labels = new HashMap<>(template.labels());
    labels.put(QUEUE_LABEL, localQueue);
    Map<String, String> annotations = new HashMap<>(template.annotations());
    annotations.putIfAbsent(GROUP_SIZE, String.valueOf(pods));
    return template.withLabels(labels).withAnnotations(annotations);
  }

  /** Kueue builds a StatefulSet's Workload from its template, whose owner has no UID here. */
  private static boolean hasWorkloadAlready(Pod pod) {
    Pod.Owner owner = pod.owner();
    return pod.labels().containsKey(PREBUILT_WORKLOAD)
        || pod.annotations().containsKey(PREBUILT_WORKLOAD)
        || (owner != null && owner.kind().equals("StatefulSet") && !owner.uid().isEmpty());
  }
}
