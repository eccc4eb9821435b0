package io.gpuusher.insight.doctor;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.GpuCounter;
import io.gpuusher.core.fleet.GpuCounts;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.node.SliceDevice;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Words;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One row of the doctor's fleet table: the nodes that have the same GPU model, driver and sharing.
 *
 * @param gpus the allocatable units of all GPU resources on these nodes
 * @param pods the number of GPU pods on these nodes
 */
public record NodeGroup(Kind kind, int nodes, long gpus, long free, int pods) {
  private static final Comparator<NodeGroup> ORDER =
      Comparator.<NodeGroup, Boolean>comparing(row -> row.kind().model() == null)
          .thenComparing(row -> Phrases.orUnknown(row.kind().model()))
          .thenComparing(
              row -> requireNonNullElse(row.kind().driver(), Version.of(0, 0)),
              Comparator.reverseOrder())
          .thenComparing(row -> row.kind().toString());

  /**
   * What the nodes of one row have in common. A null component is unknown.
   *
   * @param memory the memory of the node's smallest card
   * @param largestMiB the memory of the largest card on a node of mixed models, and otherwise 0
   * @param sharing how the GPUs are shared or partitioned, in words; empty for whole GPUs
   */
  public record Kind(
      @Nullable String model,
      @Nullable Capability capability,
      @Nullable MemoryRange memory,
      long largestMiB,
      @Nullable Version driver,
      @Nullable Version cuda,
      String sharing) {}

  static List<NodeGroup> of(Fleet fleet, List<Toleration> tolerations) {
    Map<Kind, NodeGroup> rows = new HashMap<>();
    var counter = new GpuCounter(fleet, tolerations);
    fleet
        .gpuNodes()
        .map(state -> of(state, counter.count(state)))
        .forEach(row -> rows.merge(row.kind(), row, NodeGroup::plus));
    return rows.values().stream().sorted(ORDER).toList();
  }

  private static NodeGroup of(NodeState state, GpuCounts counts) {
    GpuFacts facts = state.node().facts();
    Resources offered = state.node().allocatable();
    String sharing =
        offered.gpus().keySet().stream()
            .filter(resource -> offered.gpus(resource) > 0)
            .map(facts::sharingOf)
            .filter(kind -> kind != Sharing.NONE)
            .distinct()
            .sorted()
            .map(Words::of)
            .collect(joining(", "));
    return new NodeGroup(
        new Kind(
            facts.model(),
            facts.capabilities().isEmpty() ? null : facts.capabilities().get(0),
            facts.memory(),
            largestMiB(state.node()),
            facts.driver(),
            facts.cuda(),
            sharing),
        1,
        offered.totalGpus(),
        counts.free(),
        state.pods().size());
  }

  private static long largestMiB(Node node) {
    List<StatedFacts> cards =
        Stream.concat(
                node.devices().stream().map(Device::facts),
                node.facts().slices().devices().stream()
                    .filter(it -> !it.isMig())
                    .map(SliceDevice::stated))
            .toList();
    if (cards.stream().flatMap(card -> Stream.ofNullable(card.model())).distinct().count() < 2) {
      return 0;
    }
    return cards.stream()
        .flatMap(card -> Stream.ofNullable(card.memory()))
        .mapToLong(MemoryRange::mostMiB)
        .max()
        .orElse(0);
  }

  private NodeGroup plus(NodeGroup other) {
    return new NodeGroup(
        kind, nodes + other.nodes, gpus + other.gpus, free + other.free, pods + other.pods);
  }
}
