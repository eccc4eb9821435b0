package io.gpuusher.cluster.patch;

import io.gpuusher.format.json.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** The labels by which the webhook tells the chart's admission policies that it has answered. */
public final class PolicyLabels {
  /** On the release's marker account: the API server has reached a replica at least once. */
  public static final String STARTED = "status.gpu-usher.io/started";

  /** On an object that gets no needs record: a generated claim, or a pod that hit a bug of ours. */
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
