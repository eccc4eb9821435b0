package io.gpuusher.e2e.bench;

import io.gpuusher.core.text.Table;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The results of one benchmark, as a table that also says whether each target was met. */
final class Report {
  private final String title;
  private final List<List<String>> rows = new ArrayList<>();

  Report(String title) {
    this.title = title;
  }

  Report row(String name, Series series) {
    return add(name, series, "");
  }

  Report row(String name, double value) {
    return row(name, new Series().add(value));
  }

  Report atLeast(String name, Series series, double target) {
    return add(name, series, verdict("at least", target, series.median() >= target));
  }

  Report atMost(String name, Series series, double target) {
    return add(name, series, verdict("at most", target, series.median() <= target));
  }

  void print(PrintStream out) {
    out.println();
    out.println(title);
    Table.lines(List.of("MEASURE", "MEDIAN", "RANGE", ""), rows::stream, column -> column == 1)
        .forEach(line -> out.println("  " + line));
  }

  private Report add(String name, Series series, String verdict) {
    String spread =
        series.least() == series.most()
            ? ""
            : number(series.least()) + " to " + number(series.most());
    rows.add(List.of(name, number(series.median()), spread, verdict));
    return this;
  }

  private static String verdict(String bound, double target, boolean met) {
    return "target " + bound + " " + number(target) + ": " + (met ? "met" : "MISSED");
  }

  private static String number(double value) {
    return String.format(
        Locale.ROOT,
        value >= 100 || value == Math.rint(value) ? "%,.0f" : value >= 10 ? "%.1f" : "%.2f",
        value);
  }
}
