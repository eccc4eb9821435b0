package io.gpuusher.core.scheduling;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The nodes that kube-scheduler offers in one call, in its order. A candidate is addressed by its
 * position in that call, which differs from its index in {@link Fleet#nodes}. The scheduler may
 * also offer a node that the snapshot does not have yet.
 */
public final class Candidates {
  private final Fleet fleet;
  private final Map<Integer, Node> unlisted = new HashMap<>();
  private int[] indexes;
  private int size;

  public Candidates(Fleet fleet, int expected) {
    this.fleet = fleet;
    this.indexes = new int[Math.max(1, expected)];
  }

  public static Candidates named(Fleet fleet, Collection<String> names) {
    var candidates = new Candidates(fleet, names.size());
    names.forEach(candidates::add);
    return candidates;
  }

  /** Adds a node by name. If the snapshot lacks the node, all its facts count as unknown. */
  public void add(String name) {
    int index = fleet.indexOf(name);
    if (index < 0) {
      unlisted.put(size, unknown(name));
    }
    add(index);
  }

  /**
   * Adds a node that the scheduler sent in full. The snapshot's version is used instead, if it has
   * the node.
   */
  public void add(Node node) {
    int index = fleet.indexOf(node.name());
    if (index < 0) {
      unlisted.put(size, node);
    }
    add(index);
  }

  /** Adds a node by its index in {@link Fleet#nodes}. */
  public void add(int index) {
    if (size == indexes.length) {
      indexes = Arrays.copyOf(indexes, 2 * size);
    }
    indexes[size++] = index;
  }

  public Fleet fleet() {
    return fleet;
  }

  public int size() {
    return size;
  }

  /** Returns the candidate's index in {@link Fleet#nodes}, or -1 if the snapshot lacks the node. */
  public int index(int position) {
    return indexes[position];
  }

  public String name(int position) {
    return node(position).name();
  }

  /**
   * Returns whether some candidate has no taint, so that ordinary pods of another scheduler can use
   * it too.
   */
  boolean hasUntaintedNode() {
    return IntStream.range(0, size).anyMatch(position -> node(position).isUntainted());
  }

  /**
   * Returns whether only the candidate's name is known, because the scheduler's watch is ahead of
   * Usher's.
   */
  boolean isUnseen(int position) {
    return indexes[position] < 0 && node(position).allocatable().equals(Resources.NONE);
  }

  Node node(int position) {
    return indexes[position] < 0
        ? requireNonNull(unlisted.get(position))
        : fleet.nodes().get(indexes[position]).node();
  }

  private static Node unknown(String name) {
    return new Node(
        name,
        "",
        "",
        null,
        Map.of(),
        List.of(),
        Resources.NONE,
        GpuFacts.UNKNOWN,
        null,
        List.of(),
        List.of(),
        "",
        "");
  }
}
