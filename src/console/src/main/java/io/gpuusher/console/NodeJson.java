package io.gpuusher.console;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.GpuCounter;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Encodes the console's page for one node: its GPU facts, its devices and the pods that hold them,
 * its topology and its GPU pods.
 */
final class NodeJson {
  private NodeJson() {}

  static ObjectNode of(NodeState state, Fleet fleet, GpuCounter counter) {
    Node node = state.node();
    GpuFacts facts = node.facts();
    ObjectNode json =
        FleetJson.node(node, counter.count(state), counter)
            .setAll(FleetJson.kind(facts, new UsualDrivers(fleet)))
            .put(
                "capability",
                facts.capabilities().stream().map(String::valueOf).collect(joining(", ")))
            .put("memory", Objects.toString(facts.memory(), null))
            .put("problem", facts.unhealthy())
            .put("freeCpuMilli", state.free().cpuMilli())
            .put("freeMemoryBytes", state.free().memoryBytes());
    node.findings().forEach(json.putArray("findings")::add);
    json.putArray("resources").addAll(resources(state));
    json.putArray("devices").addAll(node.devices().stream().map(it -> device(it, state)).toList());
    json.putArray("pods").addAll(state.pods().stream().map(it -> pod(it.pod(), node)).toList());
    return node.topology() == null ? json : json.set("topology", topology(node.topology()));
  }

  private static List<ObjectNode> resources(NodeState state) {
    return new TreeMap<>(state.node().allocatable().gpus())
        .entrySet().stream()
            .map(
                offer ->
                    Json.object()
                        .put("name", offer.getKey())
                        .put("offered", offer.getValue())
                        .put("free", state.free().gpus(offer.getKey()))
                        .put("sharing", Words.of(state.node().facts().sharingOf(offer.getKey()))))
            .toList();
  }

  private static ObjectNode device(Device device, NodeState state) {
    return Json.object()
        .put("index", device.index())
        .put("uuid", device.uuid())
        .put("healthy", device.healthy())
        .put("problem", device.problem())
        .put("pod", state.holderOf(device).map(holder -> holder.pod().key()).orElse(null));
  }

  private static ObjectNode pod(Pod pod, Node node) {
    ObjectNode json = Json.object().put("name", pod.key()).put("gpus", pod.demand().total());
    ArrayNode indexes = json.putArray("devices");
    node.devices().stream().filter(it -> it.isHeldBy(pod)).forEach(it -> indexes.add(it.index()));
    return json;
  }

  private static ObjectNode topology(Topology topology) {
    ObjectNode json = Json.object();
    ArrayNode links = json.putArray("links");
    ArrayNode numa = json.putArray("numa");
    for (int a = 0; a < topology.gpus(); a++) {
      ArrayNode row = links.addArray();
      for (int b = 0; b < topology.gpus(); b++) {
        row.add(topology.link(a, b).toString());
      }
      topology.numa(a).ifPresentOrElse(numa::add, numa::addNull);
    }
    return json;
  }
}
