package io.gpuusher.core.gpu.topology;

import java.util.function.ToIntBiFunction;

/** A weight for each pair of GPUs. The weight of a set is the sum over its pairs. */
final class PairWeights {
  private final int[][] weights;

  PairWeights(int gpus, ToIntBiFunction<Integer, Integer> weight) {
    weights = new int[gpus][gpus];
    for (int a = 0; a < gpus; a++) {
      for (int b = 0; b < gpus; b++) {
        weights[a][b] = a == b ? 0 : weight.applyAsInt(a, b);
      }
    }
  }

  int between(int a, int b) {
    return weights[a][b];
  }

  int sum(int set) {
    int sum = 0;
    for (int rest = set; rest != 0; rest &= rest - 1) {
      int[] row = weights[Integer.numberOfTrailingZeros(rest)];
      for (int others = rest & (rest - 1); others != 0; others &= others - 1) {
        sum += row[Integer.numberOfTrailingZeros(others)];
      }
    }
    return sum;
  }
}
