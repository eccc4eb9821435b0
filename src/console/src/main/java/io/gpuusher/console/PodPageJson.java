package io.gpuusher.console;

import io.gpuusher.core.filter.Blockers;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.IdleGpus;
import io.gpuusher.core.fleet.MissingClaims;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.learning.CrashingPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.explain.Explainer;
import io.gpuusher.insight.report.Detail;
import java.time.Instant;
import java.util.Optional;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Encodes the console's page for one pod. The list of waiting pods embeds the same JSON for each
 * group that it explains.
 */
record PodPageJson(Explainer explainer, Fleet fleet, Instant now) {
  private static final int MAX_HOLDERS = 8;

  ObjectNode of(Pod pod) {
    ObjectNode json =
        Json.object()
            .put("name", pod.key())
            .put("gpus", pod.demand().total())
            .put("node", pod.spec().nodeName());
    Optional<TrackedPod> tracked = fleet.pod(pod.uid());
    Optional<MissingClaims> missing = MissingClaims.of(pod, fleet.cluster().claims());
    missing.ifPresent(
        it ->
            json.putObject("missing").put("message", it.describe()).put("fix", MissingClaims.FIX));
    if (missing.isEmpty() && tracked.isPresent()) {
      json.set(
          "report",
          explainer
              .explain(tracked.get(), null, false, fleet, now)
              .groupedJson(Detail.PAGE)
              .at("/workloads/0"));
      addBlockers(tracked.get(), json);
    }
    PodStatus.Scheduled scheduled = pod.status().scheduled();
    if (pod.isWaiting() && scheduled != null) {
      json.put("scheduler", scheduled.message());
    }
    CrashingPod.of(pod, fleet, now).ifPresent(it -> json.set("crash", CrashJson.of(it)));
    ArrayNode devices = json.putArray("devices");
    fleet
        .node(pod.spec().nodeName())
        .filter(state -> state.holds(pod.uid()))
        .ifPresent(
            state -> {
              state.node().devices().stream()
                  .filter(device -> device.isHeldBy(pod))
                  .forEach(device -> devices.add(DeviceJson.of(device, state, now)));
              IdleGpus.ofPod(pod, state.node(), now)
                  .ifPresent(it -> json.set("idle", CapacityJson.idle(it)));
            });
    return json;
  }

  private void addBlockers(TrackedPod tracked, ObjectNode json) {
    Blockers blockers = Blockers.of(tracked, fleet, new NodeFilter());
    if (blockers.isEmpty()) {
      return;
    }
    ArrayNode nearest =
        json.putObject("blockers")
            .put("freeGpus", blockers.freeGpus())
            .put("nodes", blockers.nodesWithFreeGpus())
            .put("scattered", blockers.areScatteredFor(tracked.pod()))
            .putArray("nearest");
    for (Blockers.NearNode near : blockers.nearest()) {
      ArrayNode holders =
          nearest
              .addObject()
              .put("node", near.node())
              .put("freeGpus", near.freeGpus())
              .put("count", near.holders().size())
              .putArray("holders");
      near.holders().stream()
          .limit(MAX_HOLDERS)
          .forEach(it -> holders.addObject().put("name", it.name()).put("gpus", it.gpus()));
    }
  }
}
