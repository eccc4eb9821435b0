package io.gpuusher.console;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.OrphanedClaim;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.CardUse;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.PodUse;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/** Encodes one GPU for the console's node and pod views: the card, its holder and its use. */
final class DeviceJson {
  private DeviceJson() {}

  static ObjectNode of(Device device, NodeState state, Instant now) {
    Optional<Pod> holder = state.holderOf(device).map(TrackedPod::pod);
    Optional<CardUse> use =
        holder.map(pod -> PodUse.of(pod, state.node()).cards().get(device.index()));
    return Json.object()
        .put("index", device.index())
        .put("name", device.name())
        .put("uuid", device.uuid())
        .put("model", requireNonNullElse(device.facts().model(), state.node().facts().soleModel()))
        .put("memory", Objects.toString(device.facts().memory(), null))
        .put("healthy", device.healthy())
        .put("problem", device.problem())
        .put("pod", holder.map(Pod::key).orElse(null))
        .put("claim", state.orphanHolding(device.name()).map(OrphanedClaim::key).orElse(null))
        .put("peakMemoryMiB", use.map(CardUse::peakMemoryMiB).filter(mib -> mib > 0).orElse(null))
        .put(
            "idleSince",
            use.flatMap(it -> it.idleSinceAt(now)).map(Instant::toString).orElse(null));
  }
}
