package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads values from a replica's Prometheus metrics. */
final class Metrics {
  private static final Pattern SELECTOR = Pattern.compile("(\\w+)\\{job=\"gpu-usher\"([^}]*)}");

  private Metrics() {}

  static double filterCalls(Replica replica) {
    return sum(replica, "usher_extender_requests_seconds_count{verb=\"filter\"}");
  }

  static double sum(Replica replica, String series) {
    return replica
        .metrics()
        .lines()
        .filter(line -> line.startsWith(series))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
        .sum();
  }

  /**
   * The selectors in {@code queries} whose metric, or a label that they ask for, is not in the
   * scrape.
   */
  static List<String> missing(String queries, String scrape) {
    var selectors =
        SELECTOR.matcher(queries.replace("\\\"", "\"").replace("!=", "=")).results().toList();
    assertThat(selectors).hasSizeGreaterThan(10);
    return selectors.stream()
        .filter(
            selector ->
                scrape
                    .lines()
                    .noneMatch(
                        line ->
                            line.matches(selector.group(1) + "[ {].*")
                                && Stream.of(selector.group(2).split(",", -1))
                                    .allMatch(line::contains)))
        .map(selector -> selector.group())
        .toList();
  }
}
