package io.gpuusher.events.transition;

import io.gpuusher.format.json.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A DRA claim of a pod whose allocation no replica saw. Kubernetes empties or deletes a claim when
 * its last pod ends, so the devices of a pod that ran unwatched cannot be found afterwards.
 *
 * @param standalone whether other pods may use the same claim
 * @param gpus the smallest number of GPUs that the claim can have held
 */
record UnseenClaim(String claim, boolean standalone, long gpus) {
  ObjectNode toJson() {
    return Json.object().put("claim", claim).put("standalone", standalone).put("gpus", gpus);
  }

  static UnseenClaim fromJson(JsonNode json) {
    return new UnseenClaim(
        json.required("claim").asString(),
        json.required("standalone").booleanValue(),
        json.required("gpus").longValue());
  }
}
