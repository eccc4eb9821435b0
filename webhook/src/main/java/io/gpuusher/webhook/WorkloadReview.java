package io.gpuusher.webhook;

import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.cluster.patch.AffinityRecord;
import io.gpuusher.cluster.patch.PodPatch;
import io.gpuusher.cluster.workload.BuiltInWorkload;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.admission.WorkloadWarnings;
import io.gpuusher.core.fleet.Claims;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.needs.StrayNeeds;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The review of a workload's pod template. A workload gets warnings, and is never denied. */
record WorkloadReview(BuiltInWorkload workload, Pod pod, @Nullable Pod before) {
  /** Decodes the workload, and throws {@link BadInput} if its template has the wrong shape. */
  static WorkloadReview of(ReviewRequest review, Field object, PodDecoder decoder, Claims claims) {
    var workload = new BuiltInWorkload(review.kind(), object);
    Field old = review.before();
    return new WorkloadReview(
        workload,
        claims.resolve(workload.pod(decoder, review.namespace())),
        old == null
            ? null
            : new BuiltInWorkload(review.kind(), old).pod(decoder, review.namespace()));
  }

  ReviewResponse reply(Decision decision, Fleet fleet) {
    List<String> warnings =
        new ArrayList<>(WorkloadWarnings.of(pod, workload.replicas(), decision, fleet));
    warnings.addAll(
        StrayNeeds.of(
            pod,
            annotationKeys(workload.template()),
            workload.kind(),
            annotationKeys(workload.object())));
    String lead =
        workload.kind() + (pod.name().isEmpty() ? "" : " " + Text.plain(pod.name(), 63)) + ": ";
    return ReviewResponse.warned(
        decision instanceof Decision.Admitted admitted
            ? patch(admitted.mutation().forTemplate())
            : Json.array(),
        warnings.stream().map(lead::concat).toList());
  }

  static Collection<String> annotationKeys(Field object) {
    return object.get("metadata").get("annotations").keys();
  }

  /**
   * Patches the template of a Job that Kueue manages, because Kueue picks a flavor from the
   * template before any pod exists. A second {@code kubectl apply} would remove these additions and
   * then fail, since a Job's template is immutable. An update is therefore patched only if that
   * restores what the Job had.
   */
  private ArrayNode patch(Mutation mutation) {
    ArrayNode patch = Json.array();
    if (workload.isJobOfKueue()
        && (before == null
            || before
                .spec()
                .constraints()
                .equals(mutation.applyTo(pod, ClusterFacts.NONE).spec().constraints()))) {
      ArrayNode ofTemplate = PodPatch.of(workload.template().node(), mutation);
      patch.addAll(AffinityRecord.onJob(workload.object().node(), ofTemplate));
      for (JsonNode operation : ofTemplate) {
        String path = operation.path("path").asString();
        if (path.startsWith("/spec/")) {
          patch.add(((ObjectNode) operation).put("path", "/spec/template" + path));
        }
      }
    }
    return patch;
  }
}
