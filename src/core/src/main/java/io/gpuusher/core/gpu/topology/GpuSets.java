package io.gpuusher.core.gpu.topology;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.IntConsumer;

/** Enumerates sets of GPUs. A set is a bit mask in which bit {@code n} stands for GPU {@code n}. */
public final class GpuSets {
  private GpuSets() {}

  public static int[] members(int set) {
    int[] members = new int[Integer.bitCount(set)];
    for (int at = 0, rest = set; rest != 0; rest &= rest - 1) {
      members[at++] = Integer.numberOfTrailingZeros(rest);
    }
    return members;
  }

  /** Visits every way to add {@code count} GPUs of {@code from} to {@code base}. */
  static void extend(int base, int from, int count, IntConsumer visitor) {
    if (count == 0) {
      visitor.accept(base);
      return;
    }
    for (int rest = from; Integer.bitCount(rest) >= count; rest &= rest - 1) {
      extend(base | Integer.lowestOneBit(rest), rest & (rest - 1), count - 1, visitor);
    }
  }

  static Set<Integer> extensions(int base, int from, int count) {
    Set<Integer> sets = new LinkedHashSet<>();
    extend(base, from, count, sets::add);
    return sets;
  }
}
