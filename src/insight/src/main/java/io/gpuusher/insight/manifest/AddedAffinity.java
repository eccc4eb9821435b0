package io.gpuusher.insight.manifest;

import io.gpuusher.cluster.patch.AffinityRecord;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;

/**
 * Tells the requirements that {@link Rewriter} added to a template from its author's, which may
 * look just the same. The workload has a hash of each in an annotation.
 */
record AddedAffinity(SavedObject object, Template template) {
  static final String ANNOTATION = "explain.gpu-usher.io/added-affinity";

  /** Of the requirements that only the patched pod has. */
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
