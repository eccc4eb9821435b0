package io.gpuusher.insight.doctor;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Words;
import io.gpuusher.insight.report.Detail;
import io.gpuusher.insight.report.Page;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Writes a {@link Checkup} as text for a terminal: the fleet table, the findings, the suggested
 * image rules and a summary.
 */
record CheckupText(Checkup checkup, Detail detail, Page page) {
  private static final int FLEET_ROWS_PER_ROW = 3;

  void write() {
    fleet();
    List<Finding> shown = checkup.shown(detail);
    shown.forEach(this::finding);
    Map<String, Integer> hidden = new TreeMap<>();
    checkup.findings().forEach(it -> hidden.merge(it.code().spelling(), 1, Integer::sum));
    shown.forEach(it -> hidden.merge(it.code().spelling(), -1, Integer::sum));
    hidden.values().removeIf(count -> count == 0);
    hidden.forEach(
        (code, count) -> page.heading("And " + count + " more of " + code + "; see --all"));
    rules();
    page.heading(summary());
  }

  private void fleet() {
    List<NodeGroup> rows = checkup.fleet();
    page.heading(
        "Fleet: %s, %s, %d free, %s"
            .formatted(
                Phrases.count(rows.stream().mapToInt(NodeGroup::nodes).sum(), "GPU node"),
                Phrases.count(rows.stream().mapToLong(NodeGroup::gpus).sum(), "GPU"),
                rows.stream().mapToLong(NodeGroup::free).sum(),
                Phrases.count(rows.stream().mapToInt(NodeGroup::pods).sum(), "running GPU pod")));
    if (rows.isEmpty()) {
      return;
    }
    long limit = (long) detail.rows() * FLEET_ROWS_PER_ROW;
    page.table(
        2,
        List.of(
            "MODEL", "CAPABILITY", "MEMORY", "DRIVER", "CUDA", "SHARING", "NODES", "GPUS", "FREE"),
        rows.stream().limit(limit).map(CheckupText::cells).toList());
    if (rows.size() > limit) {
      page.line(2, "and " + (rows.size() - limit) + " more rows; see --all");
    }
  }

  private static List<String> cells(NodeGroup row) {
    NodeGroup.Kind kind = row.kind();
    return List.of(
        Phrases.orUnknown(kind.model()),
        Phrases.orUnknown(kind.capability()),
        Phrases.orUnknown(memoryOf(kind)),
        Phrases.orUnknown(kind.driver()),
        Phrases.orUnknown(kind.cuda()),
        kind.sharing(),
        String.valueOf(row.nodes()),
        String.valueOf(row.gpus()),
        String.valueOf(row.free()));
  }

  /** Returns the memory of a row's cards, from the smallest to the largest. */
  private static @Nullable MemoryRange memoryOf(NodeGroup.Kind kind) {
    MemoryRange smallest = kind.memory();
    return smallest == null
        ? null
        : new MemoryRange(smallest.leastMiB(), Math.max(smallest.mostMiB(), kind.largestMiB()));
  }

  private void finding(Finding finding) {
    page.heading(finding.severity() + " " + finding.code().spelling() + ": " + finding.message());
    detail.lines(finding.subjects()).forEach(line -> page.line(2, line));
    finding.details().stream().limit(detail.names()).forEach(line -> page.line(2, line));
    if (finding.details().size() > detail.names()) {
      page.line(2, "and " + (finding.details().size() - detail.names()) + " more; see --all");
    }
    page.line(2, "fix: " + finding.fix());
  }

  /**
   * Prints every suggested rule, even in a shortened report. A user who copied only some of the
   * rules would see enforce mode refuse the pods of the other images.
   */
  private void rules() {
    List<String> rules =
        checkup.findings().stream()
            .map(Finding::rule)
            .filter(it -> !it.isEmpty())
            .sorted()
            .toList();
    if (!rules.isEmpty()) {
      page.heading(
          "# These rules keep the running pods where they are. Put them in your Helm values, before your own.");
      page.line(0, "config:");
      page.line(2, "images:");
      page.line(4, "rules:");
      rules.forEach(rule -> page.line(6, "- " + rule));
    }
  }

  private String summary() {
    Map<Finding.Severity, Integer> counts = new EnumMap<>(Finding.Severity.class);
    checkup.findings().forEach(finding -> counts.merge(finding.severity(), 1, Integer::sum));
    return counts.isEmpty()
        ? "No findings."
        : counts.entrySet().stream()
            .map(entry -> Phrases.count(entry.getValue(), Words.of(entry.getKey())))
            .collect(joining(", ", "", "."));
  }
}
