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
 * All that a manifest says of one pod template. It is plain data, so that it can be put to the
 * service.
 *
 * @param place where in its workload the template is; empty for a Pod
 * @param claims the claims and templates that are created with it
 * @param referenced the ConfigMaps that it names, which the user has read with their own rights
 * @param alongside pods of the same workload that want the same nodes, and are placed first
 * @param comingClasses the RuntimeClasses that are created with it
 * @param ignoreBusy a node that is only full counts as fitting
 */
public record Question(
    String kind,
    String name,
    String place,
    JsonNode pod,
    List<JsonNode> claims,
    ReferencedObjects referenced,
    int replicas,
    int alongside,
    List<String> warnings,
    List<String> comingClasses,
    List<GpuQuota> quotas,
    boolean ignoreBusy) {

  /** The question must fit in an annotation, and a model's name or settings are short. */
  private static final int MAX_VALUE = 8 * 1024;

  /**
   * The question as it is sent to the service, without the large files that ConfigMaps also hold.
   */
  public Question withoutLargeValues() {
    return new Question(
        kind,
        name,
        place,
        pod,
        claims,
        referenced.withValuesUpTo(MAX_VALUE),
        replicas,
        alongside,
        warnings,
        comingClasses,
        quotas,
        ignoreBusy);
  }

  /**
   * {@code quotas} are those of the cluster and the manifest. {@code file} is its name, where that
   * needs saying.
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
              workload.replicas(),
              alongside.getOrDefault(workload, 0),
              workload.warnings(),
              classes,
              quotas.stream()
                  .filter(it -> it.binds(workload.pod()))
                  .map(it -> ignoreBusy ? it.unused() : it)
                  .toList(),
              ignoreBusy));
    }
    return questions;
  }
}
