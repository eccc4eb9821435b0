package io.gpuusher.cluster.workload;

import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.cluster.reference.ReferencedObjects;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A Deployment, StatefulSet, DaemonSet, Job or CronJob. Its methods throw {@link BadInput}. */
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

  private static final Fields POD = PodDecoder.FIELDS.plus(ReferencedObjects.POD_FIELDS);

  private static final Fields SPEC =
      Fields.of("replicas", "parallelism", "completions").and("template", POD);

  public static final Fields FIELDS =
      POD.plus(Fields.of().and("spec", SPEC.and("jobTemplate", Fields.of().and("spec", SPEC))));

  private static final String QUEUE_LABEL = "kueue.x-k8s.io/queue-name";

  /** The number of pods that a spec of any kind runs at once from its template, if it says. */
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

  /** Its template as a pod, under the workload's name. */
  public Pod pod(PodDecoder decoder, String defaultNamespace) {
    Field metadata = object.get("metadata");
    String namespace = metadata.get("namespace").text();
    return podOf(
        decoder.decode(template()),
        kind,
        namespace.isEmpty() ? defaultNamespace : namespace,
        metadata.get("name").text());
  }

  /** A pod that was read from a template of any kind, under its workload's name. */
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

  public boolean isJobOfKueue() {
    return kind.equals("Job") && object.get("metadata").get("labels").get(QUEUE_LABEL).isPresent();
  }

  /** A Job that has ended makes no more pods. */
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
