package io.gpuusher.core.scheduling.packing;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.node.Node;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Gives a bit to each of the 63 pod classes with the most demand, so that a single {@code long}
 * says which of them may use a node.
 */
final class PodClassIndex {
  /** A bit that every node has, for the slots of the demand that is assumed in advance. */
  static final long EVERYWHERE = 1L << 63;

  private static final int BITS = 63;

  private final Map<PodClass, Entry> entries = new HashMap<>();
  private final NodeFilter filter;
  private int generation;

  private record Entry(long bit, int since) {}

  PodClassIndex(NodeFilter filter) {
    this.filter = filter;
  }

  /**
   * Starts a new generation with the first classes of the stream, as many as there are bits. A
   * class that stays keeps its bit.
   */
  void retain(Stream<PodClass> commonestFirst) {
    List<PodClass> kept = commonestFirst.distinct().limit(BITS).toList();
    entries.keySet().retainAll(new HashSet<>(kept));
    long taken = entries.values().stream().mapToLong(Entry::bit).sum();
    generation++;
    for (PodClass podClass : kept) {
      if (!entries.containsKey(podClass)) {
        long bit = Long.lowestOneBit(~taken);
        taken |= bit;
        entries.put(podClass, new Entry(bit, generation));
      }
    }
  }

  /**
   * Returns the class's bit, or zero if it was not retained, so that its slots count on no node.
   */
  long bitOf(PodClass podClass) {
    Entry entry = entries.get(podClass);
    return entry == null ? 0 : entry.bit();
  }

  /**
   * Returns the classes that may use the node. Only the classes that were added since the
   * generation of {@code known} are checked against the node.
   */
  EligiblePodClasses eligibleClassesOf(Node node, EligiblePodClasses known) {
    if (known.generation() == generation) {
      return known;
    }
    long bits = EVERYWHERE;
    for (Map.Entry<PodClass, Entry> it : entries.entrySet()) {
      PodClass podClass = it.getKey();
      Entry entry = it.getValue();
      if (entry.since() <= known.generation()) {
        bits |= known.bits() & entry.bit();
      } else if (filter.allows(podClass.requirements(), podClass.constraints(), node)) {
        bits |= entry.bit();
      }
    }
    return new EligiblePodClasses(bits, generation);
  }
}
