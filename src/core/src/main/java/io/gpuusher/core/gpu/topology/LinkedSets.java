package io.gpuusher.core.gpu.topology;

import java.util.ArrayList;
import java.util.List;

/** Finds sets of GPUs in which the link of every pair satisfies an {@link Interconnect}. */
public final class LinkedSets {
  private final int[] peers;

  public LinkedSets(Topology board, Interconnect need) {
    peers = new int[board.gpus()];
    for (int a = 0; a < peers.length; a++) {
      for (int b = 0; b < peers.length; b++) {
        peers[a] |= a != b && need.allows(board.link(a, b)) ? 1 << b : 0;
      }
    }
  }

  /**
   * Returns up to {@code limit} linked sets of {@code size} GPUs within the bit mask {@code gpus}.
   */
  public List<Integer> among(int gpus, int size, int limit) {
    List<Integer> sets = new ArrayList<>();
    grow(0, gpus, size, limit, sets);
    return sets;
  }

  /**
   * Returns how many of the GPUs can be divided into disjoint linked sets, by greedily taking the
   * first set each time.
   */
  int dealt(int gpus, int size) {
    List<Integer> first = among(gpus, size, 1);
    return first.isEmpty() ? 0 : size + dealt(gpus & ~first.get(0), size);
  }

  private void grow(int set, int from, int missing, int limit, List<Integer> sets) {
    if (missing == 0) {
      sets.add(set);
      return;
    }
    for (int rest = from;
        Integer.bitCount(rest) >= missing && sets.size() < limit;
        rest &= rest - 1) {
      int gpu = Integer.numberOfTrailingZeros(rest);
      grow(set | 1 << gpu, rest & peers[gpu], missing - 1, limit, sets);
    }
  }
}
