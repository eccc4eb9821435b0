package io.gpuusher.events.transition;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.text.Words;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The node and the GPUs of a pod at the time of its placement. They are remembered because the node
 * may be gone when the pod is released.
 */
record PodBinding(
    String node,
    @Nullable String model,
    @Nullable String driver,
    String sharing,
    Instant since,
    List<ClaimedDevice> claimed,
    List<UnseenClaim> unseen) {

  static PodBinding of(
      Pod pod, String resource, ClaimedResources claims, @Nullable NodeState state, Instant seen) {
    GpuFacts facts = state == null ? GpuFacts.UNKNOWN : state.node().facts().heldBy(pod);
    String model = facts.model();
    String sharing = sharingOf(facts, pod.demand().isAllClaimed() ? GpuResources.WHOLE : resource);
    if (claims.devices().isEmpty() && !claims.unseen().isEmpty() && !resource.contains("/")) {
      // A node may publish whole cards beside their MIG partitions, so the node's own model may not
      // be that of the pod's devices.
      boolean mig = resource.equals(GpuResources.MIG_CLASS);
      model = soleModel(facts, mig);
      sharing = sharingOf(GpuFacts.UNKNOWN, resource);
    }
    PodStatus status = pod.status();
    PodStatus.Scheduled scheduled = status.scheduled();
    // A pod that was created with a nodeName has no PodScheduled condition until its kubelet writes
    // one.
    Instant since =
        scheduled != null && scheduled.status() && scheduled.since() != null
            ? scheduled.since()
            : requireNonNullElse(status.created(), seen);
    return new PodBinding(
        pod.spec().nodeName(),
        model,
        JsonTrees.text(facts.driver()),
        sharing,
        since,
        claims.devices(),
        claims.unseen());
  }

  /**
   * Returns the model of the node's MIG devices or of its whole cards, or null if there are
   * several.
   */
  private static @Nullable String soleModel(GpuFacts facts, boolean mig) {
    if (facts.slices().isEmpty()) {
      return facts.model();
    }
    List<String> models =
        facts.slices().devices().stream()
            .filter(device -> device.isMig() == mig)
            .flatMap(device -> Stream.ofNullable(device.model()))
            .distinct()
            .toList();
    return models.size() == 1 ? models.get(0) : null;
  }

  PodBinding since(Instant time) {
    return new PodBinding(node, model, driver, sharing, time, claimed, unseen);
  }

  static String sharingOf(GpuFacts facts, String resource) {
    return Words.of(facts.sharingOf(resource));
  }

  ObjectNode toJson() {
    ObjectNode json =
        Json.object()
            .put("sharing", sharing)
            .put("node", node)
            .put("model", model)
            .put("driver", driver)
            .put("placedAt", since.toString());
    claimed.forEach(device -> json.withArrayProperty("claimedDevices").add(device.toJson()));
    unseen.forEach(claim -> json.withArrayProperty("unseenClaims").add(claim.toJson()));
    return json;
  }

  static PodBinding fromJson(JsonNode json) {
    return new PodBinding(
        json.required("node").asString().intern(),
        shared(json.path("model")),
        shared(json.path("driver")),
        json.required("sharing").asString().intern(),
        Instant.parse(json.required("placedAt").asString()),
        json.path("claimedDevices").valueStream().map(ClaimedDevice::fromJson).toList(),
        json.path("unseenClaims").valueStream().map(UnseenClaim::fromJson).toList());
  }

  private static @Nullable String shared(JsonNode text) {
    return text.isString() ? text.stringValue().intern() : null;
  }
}
