package io.gpuusher.e2e.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** One contender's results, a value for each round. */
final class Series {
  private final List<Double> values = new ArrayList<>();

  Series add(double value) {
    values.add(value);
    return this;
  }

  /**
   * Divides this series by {@code base} round by round, so that a period in which the machine is
   * slow cancels out.
   */
  Series over(Series base) {
    Series ratios = new Series();
    for (int round = 0; round < values.size(); round++) {
      ratios.add(values.get(round) / base.values.get(round));
    }
    return ratios;
  }

  double median() {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }

  double least() {
    return Collections.min(values);
  }

  double most() {
    return Collections.max(values);
  }

  /** The nearest-rank percentile of durations in nanoseconds, in milliseconds. */
  static double percentileMillis(List<Long> nanos, int percent) {
    List<Long> sorted = nanos.stream().sorted().toList();
    return sorted.get((int) ((sorted.size() * (long) percent + 99) / 100 - 1)) / 1e6;
  }
}
