package io.gpuusher.core.scheduling;

import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a filter call: for each of the {@link Candidates}, by position, whether it passes
 * and why not.
 */
public final class FilterResult {
  private final BitSet passed;
  private final @Nullable Rejection[] rejections;

  FilterResult(int candidates) {
    passed = new BitSet(candidates);
    rejections = new Rejection[candidates];
  }

  public static FilterResult passingAll(int candidates) {
    var all = new FilterResult(candidates);
    all.passed.set(0, candidates);
    return all;
  }

  public boolean passes(int position) {
    return passed.get(position);
  }

  public int passedCount() {
    return passed.cardinality();
  }

  /**
   * Returns why a node was refused. The answer is null for a node that passed, and for a node that
   * was dropped only because others are better.
   */
  public @Nullable Rejection rejection(int position) {
    return rejections[position];
  }

  void set(int position, @Nullable Rejection rejection) {
    rejections[position] = rejection;
    passed.set(position, rejection == null);
  }

  int[] passedPositions() {
    return passed.stream().toArray();
  }

  void keepOnly(IntStream positions) {
    passed.clear();
    positions.forEach(passed::set);
  }

  boolean hasReservation() {
    return Arrays.stream(rejections).anyMatch(it -> it != null && it.isReservation());
  }
}
