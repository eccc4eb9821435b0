package io.gpuusher.registry.lookup;

import io.vertx.core.Future;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Describes one look-up for {@link Lookups} to run.
 *
 * @param server the name of the server that is asked, which selects the rate limit
 * @param life how long an answer stays fresh
 * @param isMetBy tests whether a cached answer has everything that this query needs
 * @param send performs the look-up, given the previous answer if there is one
 */
public record Query<K, V>(
    K key,
    String server,
    Duration life,
    Predicate<V> isMetBy,
    Function<Optional<V>, Future<V>> send) {
  /** The life of an answer about a digest or a commit, whose content never changes. */
  public static final Duration FOREVER = Duration.ofDays(36_500);
}
