package io.gpuusher.core.fleet;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.core.pod.Taint;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Groups the fleet's nodes into kinds that one pod cannot tell apart while they are empty, except
 * by their amount of memory. Even a large cluster has few kinds, so whoever judges many pods
 * against all nodes, as {@code doctor} does, judges one node of each.
 *
 * <p>The groups depend on the labels that a pod names, and are computed on first use. An instance
 * is shared by all snapshots with the same {@link Fleet#nodesRevision}, and any thread may call it.
 */
public final class NodeKinds {
  private static final int MAX_GROUPINGS = 32;

  /**
   * The nodes of one kind, in order of name.
   *
   * @param roomiest the node with the most allocatable memory. That amount differs by a few pages
   *     between machines of one type, so it would split every kind.
   * @param leastMemoryBytes the allocatable memory of the smallest node
   */
  public record Kind(List<NodeState> nodes, NodeState roomiest, long leastMemoryBytes) {}

  private record Members(List<Integer> indexes, int roomiest, long leastMemoryBytes) {}

  private record Traits(
      GpuFacts facts,
      Map<String, Long> gpus,
      long cpuMilli,
      List<Taint> taints,
      boolean isGpuNode,
      boolean isPooled,
      List<Optional<String>> labels) {}

  private final Map<Set<String>, List<Members>> byLabelKeys = new ConcurrentHashMap<>();

  NodeKinds() {}

  /** Returns the kinds of {@code nodes} under these labels, in the order of their first nodes. */
  Stream<Kind> of(List<NodeState> nodes, Set<String> labelKeys) {
    if (byLabelKeys.size() > MAX_GROUPINGS) {
      byLabelKeys.clear();
    }
    return byLabelKeys.computeIfAbsent(labelKeys, keys -> group(nodes, keys)).stream()
        .map(
            members ->
                new Kind(
                    view(nodes, members.indexes()),
                    nodes.get(members.roomiest()),
                    members.leastMemoryBytes()));
  }

  static Set<String> keysOf(NodeConstraints pod) {
    Set<String> keys = new HashSet<>(pod.selector().keySet());
    for (SelectorTerm term : pod.terms()) {
      term.expressions().forEach(it -> keys.add(it.key()));
      term.fields().forEach(it -> keys.add(Requirement.NODE_NAME));
    }
    return keys;
  }

  private static List<Members> group(List<NodeState> nodes, Set<String> keys) {
    Map<Traits, List<Integer>> groups = new LinkedHashMap<>();
    for (int index = 0; index < nodes.size(); index++) {
      groups
          .computeIfAbsent(traitsOf(nodes.get(index).node(), keys), traits -> new ArrayList<>())
          .add(index);
    }
    ToLongFunction<Integer> memory = index -> nodes.get(index).node().allocatable().memoryBytes();
    return groups.values().stream()
        .map(
            indexes ->
                new Members(
                    indexes,
                    Collections.max(indexes, Comparator.comparingLong(memory)),
                    indexes.stream().mapToLong(memory).min().orElse(0)))
        .toList();
  }

  private static Traits traitsOf(Node node, Set<String> keys) {
    List<Optional<String>> labels = new ArrayList<>();
    keys.forEach(key -> labels.add(Optional.ofNullable(node.labels().get(key))));
    if (keys.contains(Requirement.NODE_NAME)) {
      labels.add(Optional.of(node.name()));
    }
    return new Traits(
        node.facts(),
        node.allocatable().gpus(),
        node.allocatable().cpuMilli(),
        node.taints(),
        node.isGpuNode(),
        NodePool.nameLabelOf(node).isPresent(),
        labels);
  }

  /** The list is a view, so that a caller who wants only the roomiest node pays for no copy. */
  private static List<NodeState> view(List<NodeState> nodes, List<Integer> indexes) {
    return new AbstractList<>() {
      @Override
      public NodeState get(int at) {
        return nodes.get(indexes.get(at));
      }

      @Override
      public int size() {
        return indexes.size();
      }
    };
  }
}
