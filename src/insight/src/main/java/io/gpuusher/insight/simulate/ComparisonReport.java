package io.gpuusher.insight.simulate;

import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.report.Page;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Formats a {@link Comparison} for {@code usher simulate}, as a table or as JSON. */
public final class ComparisonReport {
  private ComparisonReport() {}

  public static String table(Comparison comparison) {
    Page page = new Page();
    page.heading(heading(comparison));
    page.line(0, "");
    page.table(
        0,
        List.of("SCENARIO", "POLICY", "ALLOCATED", "RANGE", "8-GPU PODS PLACED"),
        comparison.results().stream().map(ComparisonReport::row).toList());
    List<String> gains =
        comparison.scenarios().stream().flatMap(it -> gain(comparison, it).stream()).toList();
    return gains.isEmpty() ? page.toString() : page + "\n" + String.join("\n", gains) + "\n";
  }

  private static List<String> row(Comparison.Result result) {
    long pods = result.outcome().eightGpuPods();
    long placed = result.outcome().eightGpuPodsPlaced();
    return List.of(
        Words.of(result.scenario()),
        Words.of(result.policy()),
        percent(result.outcome().allocated()),
        percent(result.lowest()) + " - " + percent(result.highest()),
        pods == 0 ? "-" : "%s (%d of %d)".formatted(percent((double) placed / pods), placed, pods));
  }

  public static JsonNode json(Comparison comparison) {
    ObjectNode report =
        Json.object()
            .put("nodes", comparison.trace().nodes().size())
            .put("gpus", comparison.trace().gpus())
            .put("pods", comparison.trace().pods().size())
            .put("seeds", comparison.seeds());
    ArrayNode results = report.putArray("results");
    for (Comparison.Result result : comparison.results()) {
      results
          .addObject()
          .put("scenario", Words.of(result.scenario()))
          .put("policy", Words.of(result.policy()))
          .put("allocatedPercent", hundredths(result.outcome().allocated()))
          .put("lowestPercent", hundredths(result.lowest()))
          .put("highestPercent", hundredths(result.highest()))
          .put("eightGpuPods", result.outcome().eightGpuPods())
          .put("eightGpuPodsPlaced", result.outcome().eightGpuPodsPlaced());
    }
    return report;
  }

  static String heading(Comparison comparison) {
    return "%d nodes, %d GPUs, pods drawn from %d; %s"
        .formatted(
            comparison.trace().nodes().size(),
            comparison.trace().gpus(),
            comparison.trace().pods().size(),
            comparison.seeds() == 1 ? "1 seed" : "mean of " + comparison.seeds() + " seeds");
  }

  static String percent(double share) {
    return String.format(Locale.ROOT, "%.1f%%", 100 * share);
  }

  private static double hundredths(double share) {
    return Math.round(10_000 * share) / 100.0;
  }

  private static Optional<String> gain(Comparison comparison, Scenario scenario) {
    Map<Policy, Double> shares = new EnumMap<>(Policy.class);
    comparison.in(scenario).forEach(it -> shares.put(it.policy(), it.outcome().allocated()));
    Double usher = shares.get(Policy.USHER);
    Double stock = shares.get(Policy.SPREAD);
    if (usher == null || stock == null) {
      return Optional.empty();
    }
    return Optional.of(
        String.format(
            Locale.ROOT,
            "%s: Usher against kube-scheduler's default is %+.1f GPUs in use",
            Words.of(scenario),
            (usher - stock) * (double) comparison.trace().gpus()));
  }
}
