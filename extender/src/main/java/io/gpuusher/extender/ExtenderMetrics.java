package io.gpuusher.extender;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.scheduling.FilterResult;
import io.gpuusher.core.scheduling.Rejection;
import io.gpuusher.core.verdict.ReasonCode;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * The extender's metrics. All are registered at startup, so that a series exists before its first
 * event.
 */
final class ExtenderMetrics {
  private static final Duration[] BUCKETS =
      IntStream.of(1, 2, 5, 10, 25, 100, 250, 1000)
          .mapToObj(Duration::ofMillis)
          .toArray(Duration[]::new);

  private final Map<Verb, Timer> answers = new EnumMap<>(Verb.class);
  private final Map<ReasonCode, Counter> refusals = new HashMap<>();
  private final MeterRegistry registry;
  private final AtomicInteger inFlight = new AtomicInteger();
  private final Counter errors;

  ExtenderMetrics(MeterRegistry registry) {
    for (Verb verb : Verb.values()) {
      answers.put(
          verb,
          Timer.builder("usher.extender.requests")
              .description("Calls answered, and the time from the body's end to the reply")
              .tag("verb", verb.toString())
              .serviceLevelObjectives(BUCKETS)
              .register(registry));
    }
    this.registry = registry;
    ReasonCode.OF_THE_EXTENDER.forEach(this::refusals);
    errors =
        Counter.builder("usher.extender.errors")
            .description("Calls that got a status other than 200")
            .register(registry);
    Gauge.builder("usher.extender.pods.in.flight", inFlight::get)
        .description("Pods that filter passed and the watch has not yet shown bound")
        .register(registry);
  }

  void answered(Verb verb, long startNanos) {
    requireNonNull(answers.get(verb)).record(System.nanoTime() - startNanos, TimeUnit.NANOSECONDS);
  }

  void failed() {
    errors.increment();
  }

  void filtered(FilterResult filtered, int nodes) {
    var counts = new IdentityHashMap<Rejection, int[]>();
    for (int position = 0; position < nodes; position++) {
      Rejection rejection = filtered.rejection(position);
      if (rejection != null) {
        counts.computeIfAbsent(rejection, it -> new int[1])[0]++;
      }
    }
    counts.forEach(
        (rejection, count) ->
            rejection.refusals().forEach(it -> refusals(it.code()).increment(count[0])));
  }

  void inFlight(int pods) {
    inFlight.set(pods);
  }

  private Counter refusals(ReasonCode code) {
    return refusals.computeIfAbsent(
        code,
        it ->
            Counter.builder("usher.extender.refusals")
                .description("Nodes that filter refused")
                .tag("code", code.name())
                .register(registry));
  }
}
