package io.gpuusher.cluster.workload;

import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A Deployment, StatefulSet, DaemonSet, Job or CronJob, from which the webhook and the commands
 * take the pod template. The methods throw {@link BadInput} if the object is malformed.
 */
public record BuiltInWorkload(String kind, Field object) {
  /** The API group of each kind. */
  public static final Map<String, String> GROUPS =
      Map.of(
          "Deployment",
          "apps",
          "StatefulSet",
          "apps",
          "DaemonSet",
          "apps",
          "Job",
          "batch",
          "CronJob",
          "batch");

  private static final Fields MOUNTS =
      Fields.of("workingDir").and("volumeMounts", Fields.of("name", "mountPath", "subPath"));

  /** The parts of a pod's spec that lead to an engine's config file in a ConfigMap. */
  private static final Fields CONFIG_FILES =
      Fields.of()
          .and("volumes", Fields.of("name", "configMap", "projected"))
          .and("containers", MOUNTS)
          .and("initContainers", MOUNTS);

  private static final Fields POD = PodDecoder.FIELDS.plus(Fields.of().and("spec", CONFIG_FILES));

  private static final Fields SPEC =
      Fields.of("replicas", "parallelism", "completions", "suspend").and("template", POD);

  public static final Fields FIELDS =
      POD.plus(
          Fields.of()
              .and("spec", SPEC.and("jobTemplate", Fields.of("metadata").and("spec", SPEC))));

  /** Returns how many pods a workload's spec runs at once, or empty if the spec does not say. */
  public static OptionalInt replicasIn(JsonNode spec) {
    return Stream.of("replicas", "parallelism")
        .map(spec::path)
        .filter(count -> count.isIntegralNumber() && count.canConvertToInt())
        .mapToInt(
            count ->
                Math.max(
                    0,
                    Math.min(count.intValue(), spec.path("completions").asInt(Integer.MAX_VALUE))))
        .findFirst();
  }

  public Field template() {
    return spec().get("template");
  }

  public int replicas() {
    return replicasIn(spec().node()).orElse(1);
  }

  /** Decodes the pod template as a pod that has the workload's name and namespace. */
  public Pod pod(PodDecoder decoder, String defaultNamespace) {
    Field metadata = object.get("metadata");
    String namespace = metadata.get("namespace").text();
    return podOf(
        decoder.decode(template()),
        kind,
        namespace.isEmpty() ? defaultNamespace : namespace,
        metadata.get("name").text());
  }

  /**
   * Gives a pod that was decoded from a template the name, namespace and ownership of its workload.
   */
  public static Pod podOf(Pod read, String kind, String namespace, String name) {
    return new Pod(
        namespace,
        name,
        read.uid(),
        read.resourceVersion(),
        read.labels(),
        read.annotations(),
        kind.equals("Pod") ? read.owner() : new Pod.Owner(kind, name, ""),
        read.spec(),
        read.status());
  }

  /** Returns whether this is a Job that has completed or failed, and so creates no more pods. */
  public boolean hasEnded() {
    return object.get("status").get("conditions").items().stream()
        .anyMatch(
            it ->
                Set.of("Complete", "Failed").contains(it.get("type").text())
                    && it.get("status").text().equals("True"));
  }

  private Field spec() {
    Field spec = object.get("spec");
    return kind.equals("CronJob") ? spec.get("jobTemplate").get("spec") : spec;
  }
}
