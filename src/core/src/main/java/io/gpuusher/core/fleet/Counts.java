package io.gpuusher.core.fleet;

import java.util.function.UnaryOperator;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/** Updates the immutable maps of counts that go into snapshots. */
final class Counts {
  private Counts() {}

  /** Adds {@code change} to the key's count, and removes a key whose count becomes zero. */
  static <K> PMap<K, Integer> plus(PMap<K, Integer> counts, K key, int change) {
    int count = counts.getOrDefault(key, 0) + change;
    return count == 0 ? counts.minus(key) : counts.plus(key, count);
  }

  /** Changes the inner map of a key, and removes a key whose inner map becomes empty. */
  static <K, I, V> PMap<K, PMap<I, V>> within(
      PMap<K, PMap<I, V>> outer, K key, UnaryOperator<PMap<I, V>> change) {
    PMap<I, V> inner = change.apply(outer.getOrDefault(key, HashTreePMap.empty()));
    return inner.isEmpty() ? outer.minus(key) : outer.plus(key, inner);
  }
}
