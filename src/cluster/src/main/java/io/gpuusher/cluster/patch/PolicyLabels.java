package io.gpuusher.cluster.patch;

import io.gpuusher.format.json.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/**
 * The labels by which the chart's ValidatingAdmissionPolicies see that the webhook has answered.
 */
public final class PolicyLabels {
  /** Set on the release's marker ServiceAccount once the API server has reached a replica. */
  public static final String STARTED = "status.gpu-usher.io/started";

  /**
   * Set on a reviewed object that gets no needs record: a generated claim, or a pod that hit a bug
   * in the webhook.
   */
  public static final String REVIEWED = "status.gpu-usher.io/reviewed";

  /** The words with which those policies refuse an object that the webhook has not answered for. */
  public static final String REFUSAL = "GPU Usher did not answer";

  private PolicyLabels() {}

  /** The JSON Patch that gives the object one of these labels, unless it has that label. */
  public static ArrayNode add(String label, JsonNode object) {
    var patch = new PatchWriter(object);
    if (!object.at("/metadata/labels").has(label)) {
      patch.set("/metadata/labels", label, Json.array().stringNode("true"));
    }
    return patch.operations();
  }
}
