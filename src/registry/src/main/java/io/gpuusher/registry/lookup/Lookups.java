package io.gpuusher.registry.lookup;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.text.Text;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.AsyncResult;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the look-ups of the image cache or the model cache, and stores their results in an {@link
 * AnswerStore}. At most one look-up runs for a key, and each server has its own {@link
 * RateLimiter}. This class is thread-safe.
 */
public final class Lookups<K, V> {
  /**
   * How long admission waits for a first look-up. This leaves the webhook time to answer within two
   * seconds.
   */
  public static final Duration PATIENCE = Duration.ofMillis(1800);

  private static final long LOOKUP_TIMEOUT_SECONDS = 30;
  private static final Logger LOG = LoggerFactory.getLogger(Lookups.class);

  /**
   * A look-up in progress. {@code worthWaiting} completes with {@code finished}, or earlier at the
   * deadline. All callers share that deadline, so a silent server delays only the pods that arrive
   * before it.
   */
  private record Lookup(CompletableFuture<Void> finished, CompletableFuture<Void> worthWaiting) {}

  private final Vertx vertx;
  private final Context context;
  private final String subject;
  private final AnswerStore<K, V> store;
  private final Supplier<RateLimiter> newLimiter;
  private final InstantSource clock;
  private final Map<LookupOutcome, Counter> outcomes = new EnumMap<>(LookupOutcome.class);
  private final Map<K, Lookup> running = new HashMap<>();
  private final Map<String, RateLimiter> limiters = new HashMap<>();

  /**
   * Creates the runner. {@code subject} is {@code Image} or {@code Model}, and appears in metric
   * names and log lines.
   */
  public Lookups(
      Vertx vertx,
      String subject,
      AnswerStore<K, V> store,
      Supplier<RateLimiter> newLimiter,
      MeterRegistry meters,
      InstantSource clock) {
    this.vertx = vertx;
    this.context = vertx.getOrCreateContext();
    this.subject = subject;
    this.store = store;
    this.newLimiter = newLimiter;
    this.clock = clock;
    for (LookupOutcome outcome : LookupOutcome.values()) {
      outcomes.put(
          outcome,
          Counter.builder("usher." + Text.fold(subject) + ".lookups")
              .description(subject + " look-ups, by how they ended")
              .tag("outcome", outcome.tag())
              .register(meters));
    }
    Gauge.builder("usher." + Text.fold(subject) + "s.cached", store::size)
        .description(subject + "s in memory")
        .register(meters);
  }

  /**
   * Starts the look-ups that are due, without blocking. The future completes within {@link
   * #PATIENCE}, on any thread, and never fails. It waits only for first look-ups: refreshes and
   * retries run in the background.
   */
  public CompletableFuture<Void> start(List<Query<K, V>> queries) {
    return all(queries, Lookup::worthWaiting);
  }

  /**
   * Starts the look-ups that are due, like {@link #start}, but completes only when all have ended.
   * Commands and the inspection controller use this.
   */
  public CompletableFuture<Void> finish(List<Query<K, V>> queries) {
    return all(queries, Lookup::finished);
  }

  private CompletableFuture<Void> all(
      List<Query<K, V>> queries, Function<Lookup, CompletableFuture<Void>> end) {
    return CompletableFuture.allOf(
        queries.stream()
            .filter(query -> store.isDue(query, clock.instant()))
            .flatMap(query -> join(query).stream())
            .map(end)
            .toArray(CompletableFuture<?>[]::new));
  }

  private synchronized Optional<Lookup> join(Query<K, V> query) {
    K key = query.key();
    if (running.containsKey(key) || !store.isDue(query, clock.instant())) {
      return Optional.ofNullable(running.get(key));
    }
    Optional<Duration> turn = limiter(query).reserve(clock.instant());
    if (turn.isEmpty()) {
      count(LookupOutcome.SKIPPED);
      String reason = "not asked: look-ups at " + query.server() + " are being rate-limited";
      store.keepFailure(key, reason, clock.instant());
      return Optional.empty();
    }
    Duration delay = turn.get();
    var finished = new CompletableFuture<Void>();
    CompletableFuture<Void> worthWaiting =
        store.isNew(query) && delay.compareTo(PATIENCE) < 0
            ? finished.copy().completeOnTimeout(null, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
            : CompletableFuture.completedFuture(null);
    var lookup = new Lookup(finished, worthWaiting);
    running.put(key, lookup);
    context.runOnContext(ignored -> send(query, delay, lookup));
    return Optional.of(lookup);
  }

  private void send(Query<K, V> query, Duration delay, Lookup lookup) {
    vertx
        .timer(Math.max(1, delay.toMillis()))
        .compose(
            due ->
                query
                    .send()
                    .apply(store.answer(query.key()))
                    .timeout(LOOKUP_TIMEOUT_SECONDS, TimeUnit.SECONDS))
        .onComplete(
            result -> {
              record(query, result);
              lookup.finished().complete(null);
            });
  }

  private synchronized void record(Query<K, V> query, AsyncResult<V> result) {
    K key = query.key();
    running.remove(key);
    Instant now = clock.instant();
    if (result.succeeded()) {
      boolean same = store.answer(key).equals(Optional.of(result.result()));
      count(same ? LookupOutcome.UNCHANGED : LookupOutcome.READ);
      store.keep(key, result.result(), now);
      return;
    }
    LookupFailure failure = LookupFailure.of(result.cause(), query.server());
    String reason = String.valueOf(failure.getMessage());
    count(failure.outcome());
    store.keepFailure(key, reason, now);
    if (failure.outcome() == LookupOutcome.RATE_LIMITED) {
      limiter(query).notBefore(now.plus(failure.retryAfter()));
    }
    LOG.atWarn()
        .addKeyValue(Text.fold(subject), key)
        .addKeyValue("reason", reason)
        .log(subject + " not read");
  }

  private RateLimiter limiter(Query<K, V> query) {
    return limiters.computeIfAbsent(query.server(), server -> newLimiter.get());
  }

  private void count(LookupOutcome outcome) {
    requireNonNull(outcomes.get(outcome)).increment();
  }
}
