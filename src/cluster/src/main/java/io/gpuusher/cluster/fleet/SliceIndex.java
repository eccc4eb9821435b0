package io.gpuusher.cluster.fleet;

import io.gpuusher.cluster.decode.ResourceSlice;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.node.NodeReader;
import io.gpuusher.core.node.Slices;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Indexes the ResourceSlices of NVIDIA's DRA driver by node, so that {@link FleetAssembler} can
 * read a node together with its devices. This class is not thread-safe.
 */
final class SliceIndex {
  private final Map<String, String> nodeOfSlice = new HashMap<>();
  private final Map<String, Map<String, ResourceSlice>> byNode = new HashMap<>();

  /** The DeviceClasses whose {@code extendedResourceName} is {@code nvidia.com/gpu}. */
  private final Set<String> servingClasses = new HashSet<>();

  /** Sets a slice, or removes it if it is null. Returns the names of the affected nodes. */
  Set<String> set(String name, @Nullable ResourceSlice slice) {
    Set<String> changed = new HashSet<>();
    String before = nodeOfSlice.remove(name);
    if (before != null) {
      byNode.computeIfPresent(
          before,
          (node, slices) -> slices.remove(name) != null && slices.isEmpty() ? null : slices);
      changed.add(before);
    }
    if (slice != null) {
      nodeOfSlice.put(name, slice.node());
      byNode.computeIfAbsent(slice.node(), node -> new HashMap<>(2)).put(name, slice);
      changed.add(slice.node());
    }
    return changed;
  }

  /**
   * Records whether a DeviceClass serves {@code nvidia.com/gpu}. Returns the names of the affected
   * nodes.
   */
  Set<String> setClass(String name, boolean servesResource) {
    return (servesResource ? servingClasses.add(name) : servingClasses.remove(name))
        ? byNode.keySet()
        : Set.of();
  }

  Node read(NodeObject node, NodeReader reader) {
    Collection<ResourceSlice> slices = byNode.getOrDefault(node.name(), Map.of()).values();
    Map<String, Long> generations = new HashMap<>();
    slices.forEach(it -> generations.merge(it.pool(), it.generation(), Math::max));
    List<ResourceSlice.Entry> entries =
        slices.stream()
            .filter(it -> it.generation() == generations.getOrDefault(it.pool(), 0L))
            .flatMap(it -> it.entries().stream())
            .sorted(
                Comparator.comparing(ResourceSlice.Entry::address)
                    .thenComparing(it -> it.device().name()))
            .toList();
    if (entries.isEmpty()) {
      return reader.read(node);
    }
    Map<String, String> uuids = new HashMap<>();
    entries.forEach(it -> uuids.put(it.device().name(), it.uuid()));
    return reader.read(
        node,
        new Slices(
            entries.stream().map(ResourceSlice.Entry::device).toList(), !servingClasses.isEmpty()),
        uuids);
  }
}
