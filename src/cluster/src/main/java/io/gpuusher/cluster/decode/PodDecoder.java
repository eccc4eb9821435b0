package io.gpuusher.cluster.decode;

import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.pod.EvictionMarks;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.pod.QueueRequest;
import io.gpuusher.core.scheduling.Nomination;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a pod or a pod template. The watch holds every pod of the cluster, so of a pod without
 * GPUs little more than its labels and resource requests is kept.
 */
public record PodDecoder(GpuResources resources) {
  public static final Fields FIELDS =
      Fields.of("kind")
          .and(
              "metadata",
              Fields.of(
                  "namespace",
                  "name",
                  "uid",
                  "resourceVersion",
                  "labels",
                  "annotations",
                  "ownerReferences",
                  "creationTimestamp",
                  "deletionTimestamp",
                  "deletionGracePeriodSeconds"))
          .and("spec", PodSpecDecoder.FIELDS.plus(ConstraintsDecoder.FIELDS))
          .and("status", PodStatusDecoder.FIELDS);

  private static final List<String> GROUP_ANNOTATIONS =
      List.of(
          "leaderworkerset.sigs.k8s.io/",
          "jobset.sigs.k8s.io/",
          "kueue.x-k8s.io/pod-group-",
          QueueRequest.POD_SET_PREFIX,
          QueueRequest.PREBUILT_WORKLOAD,
          "scheduling.k8s.io/");

  /** Decodes the pod. Throws {@link BadInput} if it is malformed. */
  public Pod decode(Field pod) {
    return decode(pod, "");
  }

  /** Decodes a pod whose manifest may omit the namespace. */
  public Pod decode(Field pod, String defaultNamespace) {
    Field metadata = pod.get("metadata");
    String version = metadata.get("resourceVersion").text();
    PodSpec spec =
        new PodSpecDecoder(resources, !version.isEmpty())
            .decode(pod.get("spec"), pod.get("status"));
    // A pod with claims may be a GPU pod. That is decided later, when its claims are resolved.
    boolean gpuPod = spec.demand().total() > 0 || !spec.claims().isEmpty();
    String namespace = metadata.get("namespace").text();
    return new Pod(
        SharedValues.of(namespace.isEmpty() ? defaultNamespace : namespace),
        metadata.get("name").text(),
        metadata.get("uid").text(),
        version,
        SharedValues.of(SharedValues.textMap(metadata.get("labels"), key -> true)),
        SharedValues.of(
            SharedValues.textMap(metadata.get("annotations"), key -> gpuPod && isRead(key, spec))),
        gpuPod ? owner(metadata) : null,
        spec,
        PodStatusDecoder.decode(metadata, pod.get("status"), spec));
  }

  private static boolean isRead(String annotation, PodSpec spec) {
    return Declaration.isOurs(annotation)
        || annotation.equals(NeedsJson.ANNOTATION)
        || annotation.equals(Pod.MIRROR_ANNOTATION)
        || EvictionMarks.isMark(annotation)
        || (annotation.equals(Nomination.ANNOTATION) && spec.nodeName().isEmpty())
        || GROUP_ANNOTATIONS.stream().anyMatch(annotation::startsWith);
  }

  private static Pod.@Nullable Owner owner(Field metadata) {
    List<Field> owners = metadata.get("ownerReferences").items();
    for (Field owner : owners) {
      if (owner.get("controller").bool(false)) {
        return ownerOf(owner);
      }
    }
    return owners.isEmpty() ? null : ownerOf(owners.get(0));
  }

  private static Pod.Owner ownerOf(Field reference) {
    return SharedValues.of(
        new Pod.Owner(
            reference.get("kind").text(),
            reference.get("name").text(),
            reference.get("uid").text()));
  }
}
