package io.gpuusher.events.transition;

import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.node.SliceDevice;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodClaim;
import io.gpuusher.core.pod.ResourceClaim;
import io.gpuusher.core.text.Words;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A GPU that a pod holds through a DRA claim.
 *
 * @param standalone whether the claim exists independently of the pod, so that other pods may use
 *     it too
 * @param share with consumable capacity, the fraction of the device that the claim takes, which is
 *     zero if the driver does not limit sharing; null if the claim has the device to itself
 */
record ClaimedDevice(
    String claim,
    String claimUid,
    boolean standalone,
    String name,
    String uuid,
    @Nullable String model,
    String sharing,
    @Nullable Double share) {
  /**
   * Returns the claim's devices, or none unless the claim is allocated on the pod's node. {@code
   * node} is null if that node is not known.
   */
  static List<ClaimedDevice> of(Pod pod, PodClaim claim, @Nullable Node node) {
    ResourceClaim found = claim.found();
    if (found == null || (found.isAllocated() && !found.node().equals(pod.spec().nodeName()))) {
      return List.of();
    }
    return found.requests().stream()
        .flatMap(request -> request.devices().stream())
        .distinct()
        .map(name -> named(name, claim, found, node))
        .toList();
  }

  private static ClaimedDevice named(
      String name, PodClaim claim, ResourceClaim found, @Nullable Node node) {
    Optional<SliceDevice> published =
        Stream.ofNullable(node)
            .flatMap(it -> it.facts().slices().devices().stream())
            .filter(it -> it.name().equals(name))
            .findFirst();
    String uuid =
        Stream.ofNullable(node)
            .flatMap(it -> it.devices().stream())
            .filter(it -> it.name().equals(name))
            .map(Device::uuid)
            .findFirst()
            .orElse("");
    Map<String, Long> consumed = found.consumed().get(name);
    return new ClaimedDevice(
        claim.claimName(),
        found.uid(),
        claim.isStandalone(),
        name,
        uuid,
        published.map(SliceDevice::model).orElse(null),
        Words.of(published.filter(SliceDevice::isMig).isPresent() ? Sharing.MIG : Sharing.NONE),
        consumed == null
            ? null
            : shareOf(consumed, published.map(SliceDevice::capacity).orElse(Map.of())));
  }

  /**
   * Returns the largest fraction that a claim takes of any capacity, since that limits how many
   * such claims fit on the device.
   */
  private static double shareOf(Map<String, Long> consumed, Map<String, Long> capacity) {
    return capacity.entrySet().stream()
        .filter(all -> all.getValue() > 0)
        .mapToDouble(all -> (double) consumed.getOrDefault(all.getKey(), 0L) / all.getValue())
        .map(part -> Math.min(1, part))
        .max()
        .orElse(0);
  }

  ObjectNode toJson() {
    ObjectNode json =
        Json.object()
            .put("claim", claim)
            .put("claimUid", claimUid)
            .put("standalone", standalone)
            .put("name", name)
            .put("uuid", uuid)
            .put("model", model)
            .put("sharing", sharing);
    return share == null ? json : json.put("share", share);
  }

  static ClaimedDevice fromJson(JsonNode json) {
    return new ClaimedDevice(
        json.required("claim").asString(),
        json.required("claimUid").asString(),
        json.required("standalone").booleanValue(),
        json.required("name").asString(),
        json.required("uuid").asString(),
        JsonTrees.textOrNull(json.path("model")),
        json.required("sharing").asString(),
        json.has("share") ? json.required("share").doubleValue() : null);
  }
}
