package io.gpuusher.registry.lookup;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.ToIntFunction;

/**
 * The bounded cache in which {@link Lookups} stores its results. Failures have a cache of their
 * own, so that a stream of bad names cannot evict good answers. This class is thread-safe.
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

  /** Returns the answer only if the server gave or confirmed it after {@code time}. */
  public Optional<V> answerAfter(K key, Instant time) {
    return Optional.ofNullable(answers.getIfPresent(key))
        .filter(it -> it.at().isAfter(time))
        .map(Dated::value);
  }

  /**
   * Returns why there is no answer. The result is empty if there is an answer, or if no look-up has
   * ended yet.
   */
  public Optional<String> failure(K key) {
    return lastFailure(key).filter(reason -> answer(key).isEmpty());
  }

  /** Returns whether the query has neither a sufficient answer nor a recorded failure. */
  boolean isNew(Query<K, V> query) {
    return answer(query.key()).filter(query.isMetBy()).isEmpty()
        && lastFailure(query.key()).isEmpty();
  }

  /**
   * Returns whether the server should be asked, because there is no fresh and sufficient answer and
   * no recent failure.
   */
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

  /**
   * Records a failure. An earlier answer is kept, because a stale answer is better than a guess
   * from the image's or model's name.
   */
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
