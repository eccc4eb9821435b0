package io.gpuusher.core.gpu.topology;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** Remembers results, and starts over when it holds too many. The function may recurse into it. */
final class Memo<K, V> {
  private static final int MAX_ENTRIES = 8192;

  private final Map<K, V> results = new HashMap<>();

  V get(K key, Supplier<V> function) {
    V result = results.get(key);
    if (result == null) {
      result = function.get();
      if (results.size() >= MAX_ENTRIES) {
        results.clear();
      }
      results.put(key, result);
    }
    return result;
  }
}
