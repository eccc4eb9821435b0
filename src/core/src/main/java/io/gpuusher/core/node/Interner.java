package io.gpuusher.core.node;

import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * Maps equal values to one shared instance, so that callers can compare and cache by identity. An
 * instance is forgotten once nothing else refers to it.
 */
public final class Interner<T> {
  private final Map<T, WeakReference<T>> instances = new WeakHashMap<>();

  public synchronized T intern(T value) {
    WeakReference<T> reference = instances.get(value);
    T known = reference == null ? null : reference.get();
    if (known != null) {
      return known;
    }
    instances.put(value, new WeakReference<>(value));
    return value;
  }
}
