package io.gpuusher.core.scheduling.score;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.scheduling.cache.NodeClass;
import io.gpuusher.core.scheduling.packing.FreeCapacity;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Keeps a one-GPU pod off a node whose eight GPUs are all free, a whole board, while a less
 * valuable node has room. Packing's prices alone would use such a node whenever no large pod has
 * been seen lately, and the node seldom empties again.
 */
final class WholeBoards {
  private static final int BOARD = 8;

  private final PodInfo request;
  private final Map<Rank, Offer> boards = new HashMap<>();
  private final Set<Offer> others = new HashSet<>();

  /**
   * What a node offers to later pods. One offer is below another if it is better in nothing and
   * worse in something. CPU and memory are compared only between whole boards.
   */
  private record Offer(long podClasses, boolean nvLink, long cpuMilli, long memoryBytes) {
    boolean isBelow(Offer other) {
      return (podClasses & ~other.podClasses) == 0
          && (!nvLink || other.nvLink)
          && cpuMilli <= other.cpuMilli
          && memoryBytes <= other.memoryBytes
          && !equals(other);
    }
  }

  WholeBoards(PodInfo request) {
    this.request = request;
  }

  void add(NodeClass.Key nodeClass, Rank rank) {
    FreeCapacity capacity = nodeClass.capacity();
    Resources free = capacity.free();
    if (request.gpus() > 1
        || request.copiesIn(free) == 0
        || !request.asksWholeCards(nodeClass.facts())) {
      return;
    }
    boolean nvLink = capacity.links() != null && capacity.links().hasNvLink();
    if (free.gpus(request.resource()) % BOARD == 0) {
      boards.put(
          rank, new Offer(capacity.podClasses(), nvLink, free.cpuMilli(), free.memoryBytes()));
    } else {
      others.add(new Offer(capacity.podClasses(), nvLink, Long.MIN_VALUE, Long.MIN_VALUE));
    }
  }

  void spare() {
    boards.forEach(
        (rank, board) ->
            rank.opensBoardNeedlessly =
                anyBelow(others, board) || anyBelow(boards.values(), board));
  }

  private static boolean anyBelow(Collection<Offer> offers, Offer board) {
    for (Offer offer : offers) {
      if (offer.isBelow(board)) {
        return true;
      }
    }
    return false;
  }
}
