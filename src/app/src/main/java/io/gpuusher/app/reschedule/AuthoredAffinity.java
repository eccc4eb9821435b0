package io.gpuusher.app.reschedule;

import io.gpuusher.cluster.decode.ConstraintsDecoder;
import io.gpuusher.cluster.patch.AffinityRecord;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Finds the required node affinity that a pod or a Job had before the webhook added to it. */
final class AuthoredAffinity {
  private static final String FIELD =
      "/f:spec/f:affinity/f:nodeAffinity/f:" + ConstraintsDecoder.REQUIRED;

  private AuthoredAffinity() {}

  /**
   * Returns the pod with only its author's affinity, or empty if that cannot be separated from
   * Usher's.
   */
  static Optional<JsonNode> ofPod(JsonNode pod) {
    return of(pod, pod, FIELD);
  }

  /**
   * Returns a Job's pod template with only its author's affinity, or empty if that cannot be
   * separated from Usher's.
   */
  static Optional<JsonNode> ofTemplate(JsonNode job) {
    return of(job, job.at("/spec/template"), "/f:spec/f:template" + FIELD);
  }

  /**
   * Removes the added affinity, using the webhook's record of it if there is one. Releases up to
   * 0.2.0 kept no record. But {@code managedFields} lists only what clients wrote, so an affinity
   * that is missing there came from admission alone. If another webhook added a part of that
   * affinity, it adds the part to the copy again.
   */
  private static Optional<JsonNode> of(JsonNode holder, JsonNode pod, String field) {
    Optional<JsonNode> recorded = AffinityRecord.removeRecorded(holder, pod);
    if (recorded.isPresent() || !AffinityRecord.hasAffinity(pod)) {
      return recorded.or(() -> Optional.of(pod));
    }
    JsonNode managers = holder.at("/metadata/managedFields");
    boolean allAdded =
        !managers.isEmpty()
            && managers.valueStream().allMatch(it -> it.at("/fieldsV1" + field).isMissingNode());
    return allAdded ? Optional.of(AffinityRecord.remove(pod, any -> true)) : Optional.empty();
  }
}
