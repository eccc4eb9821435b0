package io.gpuusher.insight.explain;

import io.gpuusher.cluster.reference.ReferencedObjects;
import io.gpuusher.insight.manifest.GpuQuota;
import io.gpuusher.insight.manifest.Manifest;
import io.gpuusher.insight.manifest.Workload;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * Everything that {@code usher explain} needs from a manifest to judge one pod template. A question
 * is plain data, so that the command can send it as JSON to {@link ExplainService}.
 *
 * @param place the template's line and path in its workload; empty for a Pod
 * @param claims the ResourceClaims and ResourceClaimTemplates that the manifest creates for the pod
 * @param referenced the ConfigMaps that the pod names, which the command has read with the user's
 *     own rights
 * @param localQueue the Kueue queue to which the workload is submitted, or empty
 * @param alongside the number of other pods of the same workload that compete for the same nodes
 *     and are placed first
 * @param comingClasses the RuntimeClasses that the manifest creates
 * @param ignoreBusy whether a node counts as fitting when its only problem is that it is full
 */
public record Question(
    String kind,
    String name,
    String place,
    JsonNode pod,
    List<JsonNode> claims,
    ReferencedObjects referenced,
    String localQueue,
    int replicas,
    int alongside,
    List<String> warnings,
    List<String> comingClasses,
    List<GpuQuota> quotas,
    boolean ignoreBusy) {

  /**
   * The longest ConfigMap value that is sent. The question must fit in an annotation, and the
   * values that matter, such as a model's name or settings, are short.
   */
  private static final int MAX_VALUE = 8 * 1024;

  /**
   * Returns the question as it is sent to the service, without the large files that ConfigMaps can
   * hold.
   */
  public Question withoutLargeValues() {
    return new Question(
        kind,
        name,
        place,
        pod,
        claims,
        referenced.withValuesUpTo(MAX_VALUE),
        localQueue,
        replicas,
        alongside,
        warnings,
        comingClasses,
        quotas,
        ignoreBusy);
  }

  /**
   * Returns a question for each workload of the manifest.
   *
   * @param file the manifest's file name to show in reports, or empty to show none
   * @param quotas the GPU quotas of both the cluster and the manifest
   */
  public static Map<Workload, Question> about(
      Manifest manifest, String file, List<GpuQuota> quotas, boolean ignoreBusy) {
    Map<Workload, Integer> alongside = manifest.podsAlongside();
    List<String> classes = manifest.definitions().runtimeClasses();
    Map<Workload, Question> questions = new LinkedHashMap<>();
    for (Workload workload : manifest.workloads()) {
      questions.put(
          workload,
          new Question(
              workload.kind(),
              workload.pod().name(),
              file.isEmpty() || workload.place().isEmpty()
                  ? file + workload.place()
                  : file + ", " + workload.place(),
              workload.json(),
              workload.claims(),
              workload.referenced(),
              workload.kueue().localQueue(),
              workload.replicas(),
              alongside.getOrDefault(workload, 0),
              workload.warnings(),
              classes,
              quotas.stream()
                  .filter(it -> it.appliesTo(workload.pod()))
                  .map(it -> ignoreBusy ? it.unused() : it)
                  .toList(),
              ignoreBusy));
    }
    return questions;
  }
}
