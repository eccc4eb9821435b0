package io.gpuusher.core.pod;

import org.jspecify.annotations.Nullable;

/** A pod's toleration. An empty key or effect matches every key or effect. */
public record Toleration(
    String key, boolean anyValue, String value, String effect, @Nullable Long seconds) {
  public boolean tolerates(Taint taint) {
    return (key.isEmpty() || key.equals(taint.key()))
        && (effect.isEmpty() || effect.equals(taint.effect()))
        && (anyValue || value.equals(taint.value()));
  }

  /** Returns whether this tolerates every taint that {@code other} does, for at least as long. */
  public boolean covers(Toleration other) {
    boolean asLong = seconds == null || (other.seconds != null && seconds >= other.seconds);
    return asLong
        && (anyValue || !other.anyValue)
        && tolerates(new Taint(other.key, other.value, other.effect));
  }
}
