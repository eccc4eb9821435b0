package io.gpuusher.insight.manifest;

import io.gpuusher.cluster.patch.AffinityRecord;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;

/**
 * Distinguishes the affinity requirements that {@link Rewriter} added to a template from the
 * author's own, which can look the same. An annotation on the workload records a hash of each added
 * requirement, so that a later run can replace them.
 */
record AddedAffinity(SavedObject object, Template template) {
  static final String ANNOTATION = "explain.gpu-usher.io/added-affinity";

  /** Returns the hashes of the requirements that {@code patched} has and {@code pod} lacks. */
  Set<String> hashes(JsonNode pod, JsonNode patched) {
    Set<String> added =
        new TreeSet<>(AffinityRecord.requirements(patched).map(this::hash).toList());
    AffinityRecord.requirements(pod).map(this::hash).forEach(added::remove);
    return added;
  }

  JsonNode removeFrom(JsonNode pod) {
    String recorded = object.metadata().field().get("annotations").get(ANNOTATION).text();
    Set<String> added = new HashSet<>(List.of(recorded.split(",", -1)));
    return AffinityRecord.remove(pod, requirement -> added.contains(hash(requirement)));
  }

  private String hash(JsonNode requirement) {
    String place =
        template
            .origin()
            .field()
            .path()
            .substring(object.field().path().length())
            .replaceFirst("^\\.", "");
    return AffinityRecord.hash(place, requirement);
  }
}
