package io.gpuusher.cluster.decode;

import com.github.benmanes.caffeine.cache.Interner;
import io.gpuusher.format.json.Field;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Interns decoded values to save memory. The pods of one workload and the nodes of one pool have
 * mostly equal fields, and can share one copy of each.
 */
final class SharedValues {
  private static final Interner<Object> VALUES = Interner.newWeakInterner();

  private SharedValues() {}

  /** Returns the shared copy of a value, which must be immutable. */
  @SuppressWarnings("unchecked")
  static <T> T of(T value) {
    return (T) VALUES.intern(value);
  }

  static Map<String, String> textMap(Field field, Predicate<String> kept) {
    Map<String, String> map = new HashMap<>();
    for (String key : field.keys()) {
      if (kept.test(key)) {
        map.put(key, of(field.get(key).text()));
      }
    }
    return Map.copyOf(map);
  }
}
