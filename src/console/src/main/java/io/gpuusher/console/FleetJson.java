package io.gpuusher.console;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.GpuCounter;
import io.gpuusher.core.fleet.GpuCounts;
import io.gpuusher.core.fleet.IdleGpus;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.learning.CrashingPod;
import io.gpuusher.core.node.Availability;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Encodes the console's fleet map. The GPU facts that nodes share are written once, as a "kind"
 * that each node refers to by index, which keeps the JSON small for 5,000 nodes.
 */
final class FleetJson {
  static final String CLIQUE = "nvidia.com/gpu.clique";

  private FleetJson() {}

  static ObjectNode of(Fleet fleet, GpuCounter counter, Instant now) {

    var usual = new UsualDrivers(fleet);
    var kindNumbers = new HashMap<GpuFacts, Integer>();
    ObjectNode json = Json.object().put("waiting", WaitingJson.podsIn(fleet).count());
    ArrayNode kinds = json.putArray("kinds");
    ArrayNode nodes = json.putArray("nodes");
    GpuCounts total = GpuCounts.NONE;
    var largest = new Largest();
    List<CrashingPod> crashes = new ArrayList<>();
    long idle = 0;
    for (NodeState state : fleet.gpuNodes().toList()) {
      GpuCounts counts = counter.count(state);
      total = total.plus(counts);
      largest.consider(state, counts);
      int kind =
          kindNumbers.computeIfAbsent(
              state.node().facts(), facts -> kinds.add(kind(facts, usual)).size() - 1);
      List<CrashingPod> crashing = CrashingPod.on(state, fleet, now).toList();
      crashes.addAll(crashing);
      ObjectNode node = node(state, counts, counter, now).put("kind", kind);
      idle += node.path("idle").asLong(0);
      nodes.add(crashing.isEmpty() ? node : node.put("crashing", crashing.size()));
    }
    json.put("idle", idle).set("crashes", CrashJson.byCause(crashes));
    return json.set("gpus", json(total)).set("largest", largest.json());
  }

  static ObjectNode kind(GpuFacts facts, UsualDrivers usual) {
    return Json.object()
        .put("model", facts.model())
        .put("driver", Objects.toString(facts.driver(), null))
        .put("cuda", Objects.toString(facts.cuda(), null))
        .put("usualBranch", usual.usualBranchIfDifferent(facts).orElse(null));
  }

  static ObjectNode node(NodeState state, GpuCounts counts, GpuCounter counter, Instant now) {
    Node node = state.node();
    ObjectNode json = json(counts).put("name", node.name());
    long idle = IdleGpus.on(state, now).stream().mapToLong(IdleGpus::gpus).sum();
    if (idle > 0) {
      json.put("idle", idle);
    }
    if (node.labels().containsKey(CLIQUE)) {
      json.put("clique", node.labels().get(CLIQUE));
    }
    Availability availability = counter.availability(node);
    return availability == Availability.OPEN
        ? json
        : json.put("closed", Words.of(availability).replace('-', ' '));
  }

  static ObjectNode json(GpuCounts counts) {
    return Json.object()
        .put("held", counts.held())
        .put("free", counts.free())
        .put("stranded", counts.stranded())
        .put("unhealthy", counts.unhealthy());
  }

  /**
   * Finds the largest number of whole GPUs that one pod could get now, and how many nodes offer
   * that many.
   */
  private static final class Largest {
    private long gpus;
    private int nodes;

    void consider(NodeState state, GpuCounts counts) {
      boolean whole = state.node().facts().sharingOf(GpuResources.WHOLE) == Sharing.NONE;
      long room = whole ? Math.min(counts.free(), state.free().gpus(GpuResources.WHOLE)) : 0;
      if (room > gpus) {
        gpus = room;
        nodes = 1;
      } else if (room == gpus && room > 0) {
        nodes++;
      }
    }

    ObjectNode json() {
      return Json.object().put("gpus", gpus).put("nodes", nodes);
    }
  }
}
