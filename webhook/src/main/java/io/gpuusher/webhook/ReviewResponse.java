package io.gpuusher.webhook;

import io.gpuusher.cluster.workload.DryRunQuestion;
import io.gpuusher.core.admission.Warning;
import io.gpuusher.format.json.Json;
import io.vertx.core.buffer.Buffer;
import java.util.Base64;
import java.util.List;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The response of an AdmissionReview. {@link #encode} adds the request's UID. */
record ReviewResponse(Outcome outcome, ObjectNode response) {
  /** The values of the metric's {@code outcome} tag. */
  enum Outcome {
    UNTOUCHED,
    MUTATED,
    DENIED,
    FAULT
  }

  static final ReviewResponse UNTOUCHED = new ReviewResponse(Outcome.UNTOUCHED, allowed(List.of()));
  static final ReviewResponse FAULT =
      new ReviewResponse(
          Outcome.FAULT,
          allowed(
              List.of(
                  "an internal error left this pod unchanged; report it with the error from GPU Usher's log")));

  static ReviewResponse patched(ArrayNode patch, List<String> warnings) {
    return new ReviewResponse(Outcome.MUTATED, withPatch(allowed(warnings), patch));
  }

  /** Returns the reply for a workload, which counts as untouched if it gets only warnings. */
  static ReviewResponse warned(ArrayNode patch, List<String> warnings) {
    return patch.isEmpty()
        ? new ReviewResponse(Outcome.UNTOUCHED, allowed(warnings))
        : patched(patch, warnings);
  }

  /**
   * Returns the answer to a {@link DryRunQuestion}. It travels as a denial, but the metric does not
   * count it as one, because nobody meant to create the pod.
   */
  static ReviewResponse answered(String answer) {
    return new ReviewResponse(Outcome.UNTOUCHED, denied(DryRunQuestion.denial(answer)).response());
  }

  static ReviewResponse denied(String message) {
    ObjectNode response = Json.object().put("allowed", false);
    response
        .putObject("status")
        .put("code", 400)
        .put("reason", "BadRequest")
        .put("message", message);
    return new ReviewResponse(Outcome.DENIED, response);
  }

  /** Returns this reply with further operations at the end of its patch. */
  ReviewResponse andPatch(ArrayNode more) {
    if (more.isEmpty()) {
      return this;
    }
    ArrayNode patch =
        response.has("patch")
            ? (ArrayNode) Json.MAPPER.readTree(response.get("patch").binaryValue())
            : Json.array();
    return new ReviewResponse(outcome, withPatch(response.deepCopy(), patch.addAll(more)));
  }

  /** The JDK encodes Base64 faster than Jackson does for a binary value. */
  private static ObjectNode withPatch(ObjectNode response, ArrayNode patch) {
    return patch.isEmpty()
        ? response
        : response
            .put("patchType", "JSONPatch")
            .put("patch", Base64.getEncoder().encodeToString(Json.MAPPER.writeValueAsBytes(patch)));
  }

  private static ObjectNode allowed(List<String> warnings) {
    ObjectNode response = Json.object().put("allowed", true);
    if (!warnings.isEmpty()) {
      warnings.stream().map(Warning.PREFIX::concat).forEach(response.putArray("warnings")::add);
    }
    return response;
  }

  Buffer encode(String uid) {
    ObjectNode review =
        Json.object().put("apiVersion", "admission.k8s.io/v1").put("kind", "AdmissionReview");
    review.putObject("response").put("uid", uid).setAll(response);
    return Buffer.buffer(Json.MAPPER.writeValueAsBytes(review));
  }
}
