package io.gpuusher.insight.simulate;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/**
 * The result of {@code usher simulate}: how each policy did in each scenario, over several random
 * seeds.
 */
public record Comparison(Trace trace, int seeds, List<Result> results) {
  /**
   * The result of one policy in one scenario. {@code outcome} combines all seeds, and {@code
   * lowest} and {@code highest} are the extremes of the allocated share.
   */
  public record Result(
      Scenario scenario, Policy policy, RunResult outcome, double lowest, double highest) {}

  /**
   * Runs every combination of scenario, policy and seed, in parallel on all cores.
   *
   * @param progress receives the number of finished runs and the total; the calls never overlap
   */
  public static Comparison run(
      Trace trace,
      Set<Scenario> scenarios,
      Set<Policy> policies,
      int seeds,
      BiConsumer<Integer, Integer> progress) {
    record Run(Scenario scenario, Policy policy, int seed) {}
    List<Run> runs = new ArrayList<>();
    for (Scenario scenario : scenarios) {
      for (Policy policy : policies) {
        IntStream.rangeClosed(1, seeds).forEach(seed -> runs.add(new Run(scenario, policy, seed)));
      }
    }
    var done = new AtomicInteger();
    List<RunResult> outcomes =
        runs.parallelStream()
            .map(
                run -> {
                  RunResult outcome = run.scenario().run(trace, run.policy(), run.seed());
                  synchronized (runs) {
                    progress.accept(done.incrementAndGet(), runs.size());
                  }
                  return outcome;
                })
            .toList();
    List<Result> results = new ArrayList<>();
    for (int at = 0; at < runs.size(); at += seeds) {
      List<RunResult> ofOne = outcomes.subList(at, at + seeds);
      var range = ofOne.stream().mapToDouble(RunResult::allocated).summaryStatistics();
      Run run = runs.get(at);
      results.add(
          new Result(
              run.scenario(), run.policy(), RunResult.of(ofOne), range.getMin(), range.getMax()));
    }
    return new Comparison(trace, seeds, results);
  }

  public List<Scenario> scenarios() {
    return results.stream().map(Result::scenario).distinct().toList();
  }

  public List<Result> in(Scenario scenario) {
    return results.stream().filter(result -> result.scenario() == scenario).toList();
  }
}
