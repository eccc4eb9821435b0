package io.gpuusher.e2e.bench;

import io.gpuusher.e2e.differential.Batch;
import io.gpuusher.e2e.differential.Differential;
import io.gpuusher.e2e.differential.Outcome;
import io.gpuusher.e2e.differential.Pools;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/** Runs many seeds of the differential test against the stock scheduler. */
final class Seeds {
  private final List<Outcome> outcomes = new ArrayList<>();
  private final Series extraDelay = new Series();
  private final Series rate = new Series();
  private int deaths;

  private Seeds() {}

  /** Prints the figures, and returns whether every rule held. */
  static boolean run(Sizes sizes, PrintStream out) {
    var seeds = new Seeds();
    Rounds.progress("starting etcd, kube-apiserver, two schedulers and the service");
    try (var differential = new Differential()) {
      for (long first = sizes.seed; first < sizes.seed + sizes.seeds; first += Batch.SEEDS) {
        seeds.runBatch(differential, first, out);
      }
    }
    seeds.report(sizes).print(out);
    return seeds.sum(it -> it.violations().size()) == 0;
  }

  private void runBatch(Differential differential, long first, PrintStream out) {
    Batch batch = Batch.from(first);
    Outcome mixed = differential.run(batch);
    Outcome burst = differential.race(Pools.burst(first));
    long extra = mixed.usher().longestDelayMillis() - mixed.stock().longestDelayMillis();
    double ratio = burst.usher().podsPerSecond() / burst.stock().podsPerSecond();
    if (batch.deathMillis().isPresent()) {
      deaths++;
    } else {
      extraDelay.add(extra / 1000.0);
    }
    rate.add(ratio);
    Rounds.progress(
        "seeds %d to %d%s: %d nominations, slowest pod %+d ms, burst at %.2f of the stock rate"
            .formatted(
                first,
                first + Batch.SEEDS - 1,
                batch.deathMillis().isPresent() ? ", with a death" : "",
                mixed.nominated(),
                extra,
                ratio));
    for (Outcome outcome : List.of(mixed, burst)) {
      outcomes.add(outcome);
      outcome.violations().forEach(out::println);
    }
  }

  private Report report(Sizes sizes) {
    Report report =
        new Report(
                "Beside the stock scheduler, seeds %d to %d"
                    .formatted(sizes.seed, sizes.seed + sizes.seeds - 1))
            .row("GPU pods on each side", sum(it -> it.usher().pods()))
            .row("bound, stock", sum(it -> it.stock().bound()))
            .row("bound, Usher", sum(it -> it.usher().bound()))
            .row("evicted, stock", sum(it -> it.stock().evicted()))
            .row("evicted, Usher", sum(it -> it.usher().evicted()))
            .row("nominated by Usher", sum(Outcome::nominated))
            .row("deaths of the service", deaths)
            .row("preemptions put off by a death", sum(Outcome::missedPreemptCalls));
    if (deaths < sizes.seeds / Batch.SEEDS) {
      report.atMost("a batch's slowest pod, seconds behind stock", extraDelay, 5);
    }
    return report
        .atLeast("burst beside CPU pods, Usher / stock", rate, 0.5)
        .atMost("broken rules", new Series().add(sum(it -> it.violations().size())), 0);
  }

  private double sum(ToLongFunction<Outcome> figure) {
    return (double) outcomes.stream().mapToLong(figure).sum();
  }
}
