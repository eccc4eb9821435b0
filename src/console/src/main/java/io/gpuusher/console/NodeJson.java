package io.gpuusher.console;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.GpuCounter;
import io.gpuusher.core.fleet.IdleGpus;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.learning.CrashingPod;
import io.gpuusher.core.node.Availability;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Encodes the console's page for one node: its GPU facts, its devices and the pods that hold them,
 * its topology and its GPU pods.
 */
final class NodeJson {
  private NodeJson() {}

  static ObjectNode of(NodeState state, Fleet fleet, GpuCounter counter, Instant now) {
    Node node = state.node();
    GpuFacts facts = node.facts();
    ObjectNode json =
        FleetJson.node(state, counter.count(state), counter, now)
            .setAll(FleetJson.kind(facts, new UsualDrivers(fleet)))
            .put(
                "capability",
                facts.capabilities().stream().map(String::valueOf).collect(joining(", ")))
            .put("memory", memory(node))
            .put("problem", problem(node, counter))
            .put("freeCpuMilli", state.free().cpuMilli())
            .put("freeMemoryBytes", state.free().memoryBytes());
    node.findings().forEach(json.putArray("findings")::add);
    json.putArray("resources").addAll(resources(state));
    json.putArray("devices")
        .addAll(node.devices().stream().map(it -> DeviceJson.of(it, state, now)).toList());
    json.putArray("pods")
        .addAll(state.pods().stream().map(it -> pod(it.pod(), node, fleet, now)).toList());
    json.set("crashes", CrashJson.byCause(CrashingPod.on(state, fleet, now).toList()));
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

  /**
   * Lists the memory of each kind of card. The node's own fact is that of its smallest card, since
   * a pod may be given any of them.
   */
  private static String memory(Node node) {
    List<MemoryRange> sizes =
        node.devices().stream()
            .flatMap(device -> Stream.ofNullable(device.facts().memory()))
            .distinct()
            .sorted(Comparator.comparingLong(MemoryRange::leastMiB))
            .toList();
    return sizes.size() > 1
        ? sizes.stream().map(String::valueOf).collect(joining(", "))
        : Objects.toString(node.facts().memory(), "");
  }

  /** Says why the node takes no GPU pod, where its {@link Availability} alone does not. */
  private static String problem(Node node, GpuCounter counter) {
    return switch (counter.availability(node)) {
      case CLOSED -> Availability.closingLesson(node).map(NodeJson::closure).orElseThrow();
      case TAINTED -> "none tolerates its taint " + counter.closingTaint(node).orElseThrow();
      default -> node.facts().unhealthy();
    };
  }

  private static String closure(Lesson lesson) {
    String whom =
        lesson.scope() == Lesson.Scope.CLUSTER ? "" : " to the namespace " + lesson.namespace();
    return "closed%s, because %s. Fix: %s".formatted(whom, lesson.cause().what(), lesson.advice());
  }

  private static ObjectNode pod(Pod pod, Node node, Fleet fleet, Instant now) {
    ObjectNode json =
        Json.object()
            .put("name", pod.key())
            .put("gpus", pod.demand().total())
            .put("phase", pod.status().deletion() == null ? pod.status().phase() : "Terminating");
    CrashingPod.of(pod, fleet, now).ifPresent(it -> json.set("crash", CrashJson.of(it)));
    IdleGpus.ofPod(pod, node, now).ifPresent(it -> json.set("idle", CapacityJson.idle(it)));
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
