package io.gpuusher.registry.lookup;

import io.vertx.core.Future;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Something to look up.
 *
 * @param server the name of the one that is asked; each has its own rate limit
 * @param life how long an answer holds
 * @param isMetBy whether an answer has all that this query wants
 * @param send given the earlier answer
 */
public record Query<K, V>(
    K key,
    String server,
    Duration life,
    Predicate<V> isMetBy,
    Function<Optional<V>, Future<V>> send) {
  /** The life of an answer about a digest or a commit. */
  public static final Duration FOREVER = Duration.ofDays(36_500);
}
