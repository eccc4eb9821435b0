package io.gpuusher.registry.lookup;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.ToIntFunction;

/**
 * What look-ups have found, within a bound. Failures are kept apart, so that a stream of bad names
 * cannot push out good answers. Thread-safe.
 */
public final class AnswerStore<K, V> {
  public static final Duration FAILURE_LIFE = Duration.ofMinutes(1);

  private static final long MAX_FAILURES = 4096;

  private record Dated<T>(T value, Instant at) {
    boolean within(Duration life, Instant now) {
      return now.isBefore(at.plus(life));
    }
  }

  private final Cache<K, Dated<V>> answers;
  private final Cache<K, Dated<String>> failures =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_FAILURES).build();

  public AnswerStore(long maxWeight, ToIntFunction<V> weight) {
    answers =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(maxWeight)
            .weigher((K key, Dated<V> entry) -> weight.applyAsInt(entry.value()))
            .build();
  }

  public Optional<V> answer(K key) {
    return Optional.ofNullable(answers.getIfPresent(key)).map(Dated::value);
  }

  /** The answer, if the server gave or confirmed it after that time. */
  public Optional<V> answerAfter(K key, Instant time) {
    return Optional.ofNullable(answers.getIfPresent(key))
        .filter(it -> it.at().isAfter(time))
        .map(Dated::value);
  }

  /** Why there is no answer. Empty when there is one, and before a look-up has ended. */
  public Optional<String> failure(K key) {
    return lastFailure(key).filter(reason -> answer(key).isEmpty());
  }

  /** Whether the query has been neither answered nor tried. */
  boolean isNew(Query<K, V> query) {
    return answer(query.key()).filter(query.isMetBy()).isEmpty()
        && lastFailure(query.key()).isEmpty();
  }

  /** Whether it is time to ask the server. */
  boolean isDue(Query<K, V> query, Instant now) {
    Dated<V> answer = answers.getIfPresent(query.key());
    if (answer != null
        && query.isMetBy().test(answer.value())
        && answer.within(query.life(), now)) {
      return false;
    }
    Dated<String> failure = failures.getIfPresent(query.key());
    return failure == null || !failure.within(FAILURE_LIFE, now);
  }

  void keep(K key, V answer, Instant now) {
    answers.put(key, new Dated<>(answer, now));
    failures.invalidate(key);
  }

  /** An earlier answer stays: it says more than the name does. */
  void keepFailure(K key, String reason, Instant now) {
    failures.put(key, new Dated<>(reason, now));
  }

  long size() {
    return answers.estimatedSize();
  }

  private Optional<String> lastFailure(K key) {
    return Optional.ofNullable(failures.getIfPresent(key)).map(Dated::value);
  }
}
