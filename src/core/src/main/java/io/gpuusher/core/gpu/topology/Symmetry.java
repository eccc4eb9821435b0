package io.gpuusher.core.gpu.topology;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Maps all sets of GPUs that are equivalent under the board's symmetries to one representative,
 * which keeps {@link Forecaster}'s search small. A 16-GPU server has 65,536 sets, but usually only
 * a few hundred up to symmetry.
 */
final class Symmetry {
  /**
   * The board's symmetries. Each exchanges two blocks of GPUs, member for member, without changing
   * any link.
   */
  private final List<Swap> swaps = new ArrayList<>();

  private static final class Swap {
    final int[] left;
    final int[] right;

    Swap(int left, int right) {
      this.left = GpuSets.members(left);
      this.right = GpuSets.members(right);
    }

    int apply(int set) {
      int swapped = set;
      for (int at = 0; at < left.length; at++) {
        int differ = ((set >> left[at]) ^ (set >> right[at])) & 1;
        swapped ^= (differ << left[at]) | (differ << right[at]);
      }
      return swapped;
    }

    int image(int gpu) {
      return Integer.numberOfTrailingZeros(apply(1 << gpu));
    }
  }

  Symmetry(Topology board, List<PairWeights> points) {
    List<Integer> blocks = blocks(board);
    for (int left : blocks) {
      for (int right : blocks) {
        if (left < right
            && (left & right) == 0
            && Integer.bitCount(left) == Integer.bitCount(right)) {
          var swap = new Swap(left, right);
          if (changesNothing(swap, board, points)) {
            swaps.add(swap);
          }
        }
      }
    }
  }

  int representative(int set) {
    int least = set;
    for (int before = -1; before != least; ) {
      before = least;
      for (Swap swap : swaps) {
        least = Math.min(least, swap.apply(least));
      }
    }
    return least;
  }

  /** Returns whether the subsets of {@code all} have at most {@code limit} representatives. */
  boolean leavesAtMost(int limit, int all) {
    Set<Integer> seen = new HashSet<>();
    Deque<Integer> open = new ArrayDeque<>(List.of(all));
    while (!open.isEmpty() && seen.size() < limit) {
      int set = open.pop();
      for (int gpu : GpuSets.members(set)) {
        int smaller = representative(set & ~(1 << gpu));
        if (seen.add(smaller)) {
          open.push(smaller);
        }
      }
    }
    return seen.size() < limit;
  }

  /**
   * Returns the candidates for a swap: for each GPU and kind of link, the GPUs that are linked to
   * it at least that well, such as those on its PCIe switch or its socket.
   */
  private static List<Integer> blocks(Topology board) {
    Set<Integer> blocks = new LinkedHashSet<>();
    for (Link.Kind kind : Link.Kind.values()) {
      for (int a = 0; a < board.gpus(); a++) {
        int block = 0;
        for (int b = 0; b < board.gpus(); b++) {
          block |= board.link(a, b).kind().compareTo(kind) >= 0 ? 1 << b : 0;
        }
        blocks.add(block);
      }
    }
    return blocks.stream().sorted(Comparator.comparingInt(Integer::bitCount)).toList();
  }

  private static boolean changesNothing(Swap swap, Topology board, List<PairWeights> points) {
    int[] image = IntStream.range(0, board.gpus()).map(swap::image).toArray();
    for (int a = 0; a < board.gpus(); a++) {
      for (int b = 0; b < a; b++) {
        if (!board.link(a, b).equals(board.link(image[a], image[b]))) {
          return false;
        }
        for (PairWeights table : points) {
          if (table.between(a, b) != table.between(image[a], image[b])) {
            return false;
          }
        }
      }
    }
    return true;
  }
}
