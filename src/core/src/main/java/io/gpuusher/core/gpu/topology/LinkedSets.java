package io.gpuusher.core.gpu.topology;

import java.util.ArrayList;
import java.util.List;

/** Sets of GPUs in which every pair meets an interconnect. */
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

  /** Sets of {@code size} among some GPUs; at most {@code limit} of them. */
  public List<Integer> among(int gpus, int size, int limit) {
    List<Integer> sets = new ArrayList<>();
    grow(0, gpus, size, limit, sets);
    return sets;
  }

  /** How many GPUs can be dealt into such sets, taking the lowest set each time. */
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
