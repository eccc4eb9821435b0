package io.gpuusher.controllers.failure;

import io.gpuusher.core.failure.Cause;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.FleetView;
import io.gpuusher.core.text.Words;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.function.BooleanSupplier;

/** The {@code usher_failures_*} metrics. */
final class FailureMetrics {
  private final MeterRegistry registry;
  private final Counter moves;

  FailureMetrics(MeterRegistry registry, FleetView view, BooleanSupplier inMemory) {
    this.registry = registry;
    // Every series starts at zero, because Prometheus' increase() misses the first increment of a
    // new one.
    Cause.all().forEach(this::counterOf);
    moves =
        Counter.builder("usher.failures.moves")
            .description("Failing pods that were evicted")
            .register(registry);
    for (Lesson.Scope scope : Lesson.Scope.values()) {
      for (boolean suspended : List.of(false, true)) {
        Gauge.builder(
                "usher.failures.lessons",
                () ->
                    view.current().stream()
                        .flatMap(fleet -> fleet.cluster().lessons().all().stream())
                        .filter(it -> it.scope() == scope && it.suspended() == suspended)
                        .count())
            .description("What failures have taught")
            .tag("scope", Words.of(scope))
            .tag("suspended", String.valueOf(suspended))
            .register(registry);
      }
    }
    Gauge.builder("usher.failures.durable", () -> inMemory.getAsBoolean() ? 0 : 1)
        .description("0 while lessons are kept only in memory")
        .register(registry);
  }

  void recognised(Cause cause) {
    counterOf(cause).increment();
  }

  private Counter counterOf(Cause cause) {
    return Counter.builder("usher.failures.recognised")
        .description("Failures that a GPU, a driver or a node is to blame for")
        .tag("cause", cause.name())
        .tag("blame", Words.of(cause.blame()))
        .register(registry);
  }

  void moved() {
    moves.increment();
  }
}
