package io.gpuusher.cluster.patch;

import io.gpuusher.cluster.decode.ClaimDecoder;
import io.gpuusher.core.admission.affinity.DeviceSelectors;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds the JSON Patch that adds a pod's needs, as CEL device selectors, to a ResourceClaim that
 * is generated for the pod.
 */
public final class ClaimPatch {
  /** The API server allows a device request this many selectors. */
  private static final int MAX_SELECTORS = 32;

  private ClaimPatch() {}

  public static ArrayNode of(Field claim, ClaimDecoder decoder, DeviceSelectors selectors) {
    var patch = new PatchWriter(claim.node());
    Field devices = Field.root(claim.node()).get("spec").get("devices");
    for (Field request : devices.get("requests").items()) {
      for (Field gpuRequest : decoder.gpuAlternatives(request)) {
        // A preference is expressed by turning the request into two `firstAvailable` alternatives.
        // A claim with a config is left alone, because NVIDIA's driver would not apply the config
        // of a request to its alternatives.
        boolean ranked =
            !selectors.preferred().isEmpty()
                && request.get("exactly").isPresent()
                && !devices.get("config").isPresent()
                && !gpuRequest.get("allocationMode").text().equals("All");
        if (ranked) {
          patch.remove(request.pointer().toString(), "exactly");
          patch.append(
              request.pointer() + "/firstAvailable",
              List.of(
                  alternative("preferred", gpuRequest, selectors.required(), selectors.preferred()),
                  alternative("other", gpuRequest, selectors.required())));
        } else {
          patch.append(
              gpuRequest.pointer() + "/selectors", missing(gpuRequest, selectors.required()));
        }
      }
    }
    return patch.operations();
  }

  private static ObjectNode alternative(String name, Field exactly, String... expressions) {
    ObjectNode alternative =
        Json.object().put("name", name).setAll((ObjectNode) exactly.node().deepCopy());
    alternative.withArrayProperty("selectors").addAll(missing(exactly, expressions));
    return alternative.without("adminAccess");
  }

  private static List<JsonNode> missing(Field gpuRequest, String... expressions) {
    List<JsonNode> own = gpuRequest.get("selectors").map(Field::node);
    return Stream.of(expressions)
        .filter(it -> !it.isEmpty())
        .<JsonNode>map(it -> Json.object().set("cel", Json.object().put("expression", it)))
        .filter(it -> !own.contains(it))
        .limit(Math.max(0, MAX_SELECTORS - own.size()))
        .toList();
  }
}
