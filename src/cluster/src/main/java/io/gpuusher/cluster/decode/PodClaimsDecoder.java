package io.gpuusher.cluster.decode;

import io.gpuusher.core.pod.PodClaim;
import io.gpuusher.format.json.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Decodes which ResourceClaims a pod names, and which of its containers use them. */
final class PodClaimsDecoder {
  private PodClaimsDecoder() {}

  static List<PodClaim> decode(Field spec, Field status) {
    List<Field> named = spec.get("resourceClaims").items();
    String extended = status.get("extendedResourceClaimStatus").get("resourceClaimName").text();
    if (named.isEmpty() && extended.isEmpty()) {
      return List.of();
    }
    Map<String, String> generated = new HashMap<>();
    status
        .get("resourceClaimStatuses")
        .items()
        .forEach(it -> generated.put(it.get("name").text(), it.get("resourceClaimName").text()));
    Map<String, List<PodClaim.Use>> uses = new HashMap<>();
    List<Field> containers = new ArrayList<>(spec.get("initContainers").items());
    containers.addAll(spec.get("containers").items());
    for (int at = 0; at < containers.size(); at++) {
      for (Field use : containers.get(at).get("resources").get("claims").items()) {
        uses.computeIfAbsent(use.get("name").text(), name -> new ArrayList<>())
            .add(new PodClaim.Use(at, use.get("request").text()));
      }
    }
    List<PodClaim> claims = new ArrayList<>();
    for (Field claim : named) {
      String name = claim.get("name").text();
      claims.add(
          new PodClaim(
              name,
              generated.getOrDefault(name, claim.get("resourceClaimName").text()),
              claim.get("resourceClaimTemplateName").text(),
              List.copyOf(uses.getOrDefault(name, List.of())),
              null));
    }
    if (!extended.isEmpty()) {
      claims.add(new PodClaim("", extended, "", List.of(), null));
    }
    return List.copyOf(claims);
  }
}
