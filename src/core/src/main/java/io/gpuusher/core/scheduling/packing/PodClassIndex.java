package io.gpuusher.core.scheduling.packing;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.node.Node;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Gives each of the commonest reaches a bit, so that one number says who may use a node. */
final class PodClassIndex {
  /** The bit of the shapes that may use every node. */
  static final long EVERYWHERE = 1L << 63;

  private static final int BITS = 63;

  private final Map<PodClass, Entry> entries = new HashMap<>();
  private final NodeFilter filter;
  private int edition;

  private record Entry(long bit, int since) {}

  PodClassIndex(NodeFilter filter) {
    this.filter = filter;
  }

  /** Keeps the first reaches, as many as there are bits. Those that stay keep their bit. */
  void retain(Stream<PodClass> commonestFirst) {
    List<PodClass> kept = commonestFirst.distinct().limit(BITS).toList();
    entries.keySet().retainAll(new HashSet<>(kept));
    long taken = entries.values().stream().mapToLong(Entry::bit).sum();
    edition++;
    for (PodClass reach : kept) {
      if (!entries.containsKey(reach)) {
        long bit = Long.lowestOneBit(~taken);
        taken |= bit;
        entries.put(reach, new Entry(bit, edition));
      }
    }
  }

  /** Zero for a reach that was not kept. */
  long bitOf(PodClass reach) {
    Entry entry = entries.get(reach);
    return entry == null ? 0 : entry.bit();
  }

  /** Judges the node only for the reaches that are newer than what is known of it. */
  EligiblePodClasses usersOf(Node node, EligiblePodClasses known) {
    if (known.edition() == edition) {
      return known;
    }
    long bits = EVERYWHERE;
    for (Map.Entry<PodClass, Entry> it : entries.entrySet()) {
      PodClass reach = it.getKey();
      Entry entry = it.getValue();
      if (entry.since() <= known.edition()) {
        bits |= known.bits() & entry.bit();
      } else if (filter.allows(reach.ask(), reach.constraints(), node)) {
        bits |= entry.bit();
      }
    }
    return new EligiblePodClasses(bits, edition);
  }
}
