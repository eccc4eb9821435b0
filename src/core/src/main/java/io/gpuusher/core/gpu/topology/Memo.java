package io.gpuusher.core.gpu.topology;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/**
 * A bounded cache that is cleared when full. Unlike with {@code computeIfAbsent}, the function may
 * use the cache recursively.
 */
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
