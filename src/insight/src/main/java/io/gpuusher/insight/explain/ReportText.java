package io.gpuusher.insight.explain;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.admission.Warning;
import io.gpuusher.core.filter.PoolGrowth;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.scheduling.NodeScores.Scored;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.ReasonCode.Distance;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.report.Detail;
import io.gpuusher.insight.report.Page;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes one {@link Report} in full, for {@code usher explain --all}: the verdict, the needs, the
 * nodes that fit and that do not, and the patch. {@link BriefText} writes the default, short form.
 */
record ReportText(Report report, Detail detail, Page page) {

  void write() {
    Pod pod = report.pod();
    page.heading(verdict(report));
    page.line(2, request(report));
    if (report.crashing() != null) {
      page.line(2, report.crashing().message());
      page.line(2, "fix: " + report.crashing().fix());
    }
    PodStatus.Scheduled scheduled = pod.status().scheduled();
    if (pod.isWaiting() && scheduled != null && !scheduled.message().isEmpty()) {
      page.line(2, "the scheduler says: " + scheduled.message());
    }
    // The list of nodes below gives in full the reasons for which no node fits.
    list(
        "Warnings",
        report.warnings().stream().filter(it -> !it.isAboutFit()).map(Warning::text).toList());
    needs();
    Map<Boolean, List<List<Scored>>> groups =
        report.groups().stream()
            .filter(group -> group.get(0).verdict().distance() != Distance.UNRELATED)
            .collect(Collectors.partitioningBy(group -> group.get(0).fits()));
    fitting(groups.getOrDefault(true, List.of()));
    unfit(groups.getOrDefault(false, List.of()));
    list("In the way", report.blockers().lines());
    list("Patch", report.changes());
    if (!report.deviceSelector().isEmpty()) {
      page.heading(
          hasStandaloneClaim(report)
              ? "Selector to put in each GPU request of its standalone claim"
              : "Selector that its claims get");
      page.line(
          2,
          "selectors: [{cel: {expression: "
              + Json.MAPPER.writeValueAsString(report.deviceSelector())
              + "}}]");
    }
  }

  static String verdict(Report report) {
    return report.kind() + " " + report.pod().key() + " " + summary(report);
  }

  /** Returns a line such as {@code 2 pods of 4 nvidia.com/gpu, mode enforce}. */
  static String request(Report report) {
    String asked =
        report.pod().demand().asWritten().entrySet().stream()
            .map(entry -> entry.getValue() + " " + entry.getKey())
            .collect(joining(" and "));
    String place = report.place().isEmpty() ? "" : " (" + report.place() + ")";
    int pods = report.replicas().wanted();
    return (pods == 1 ? "" : pods + " pods of ")
        + asked
        + ", mode "
        + Words.of(report.needs().mode())
        + place;
  }

  static boolean hasStandaloneClaim(Report report) {
    return report.pod().spec().claims().stream()
        .anyMatch(it -> it.isStandalone() && !it.requests().isEmpty());
  }

  static String summary(Report report) {
    if (report.crashing() != null) {
      return report.crashing().state() + " on its node " + report.pod().spec().nodeName();
    }
    if (!report.obstacle().isEmpty()) {
      return "cannot be created"
          + (report.replicas().fitting() > 0 ? " in full: " : ": ")
          + report.obstacle();
    }
    if (report.fits() && !report.fitsToday()) {
      return "fits a new node: " + PoolGrowth.describe(report.pools());
    }
    List<Scored> fitting = report.nodes().stream().filter(Scored::fits).toList();
    boolean onlyByMode =
        !fitting.isEmpty()
            && fitting.stream().noneMatch(node -> node.verdict().objections().isEmpty());
    String aside = onlyByMode ? ", but only because its mode refuses nothing" : "";
    if (aside.isEmpty() && report.isDoubtedEverywhere()) {
      aside = ", but is likely to fail there";
    }
    if (report.pod().isBound()) {
      return (fitting.isEmpty() ? "does not fit" : "fits")
          + " its node "
          + report.pod().spec().nodeName()
          + aside;
    }
    long gpuNodes = report.nodes().stream().filter(it -> it.node().node().isGpuNode()).count();
    if (!fitting.isEmpty() && !report.replicas().allFit()) {
      return "fits only in part: there is " + report.replicas().describe(report.pod());
    }
    if (!fitting.isEmpty()) {
      return "fits " + fitting.size() + " of " + Phrases.count(gpuNodes, "GPU node") + aside;
    }
    if (gpuNodes == 0) {
      return "fits nowhere: there is no GPU node";
    }
    long busy =
        report.nodes().stream().filter(it -> it.verdict().distance() == Distance.BUSY).count();
    if (busy > 0
        && report.nodes().get(0).verdict().decisive().stream()
            .anyMatch(it -> it.code().equals(ReasonCode.SCHEDULER_WAITS))) {
      return "waits for a reason that only its scheduler knows";
    }
    return busy == 0
        ? "fits nowhere: 0 of " + Phrases.count(gpuNodes, "GPU node")
        : "fits nowhere now: "
            + busy
            + " of "
            + Phrases.count(gpuNodes, "GPU node")
            + " could take it once free";
  }

  private void needs() {
    page.heading("Needs");
    page.table(
        2,
        List.of("NEED", "CERTAINTY", "SOURCE"),
        report.needs().all().stream()
            .map(
                need ->
                    List.of(
                        need.condition().what()
                            + (need.condition().options().containsKey("relaxed")
                                ? ", relaxed"
                                : ""),
                        Words.of(need.certainty()),
                        need.source().toString()))
            .toList());
    if (report.needs().all().isEmpty()) {
      page.line(2, "Usher found no need beyond the number of GPUs.");
    }
    report.unknown().forEach(note -> page.line(2, note));
  }

  private void fitting(List<List<Scored>> groups) {
    if (groups.isEmpty()) {
      return;
    }
    List<List<Scored>> shown = groups.stream().limit(detail.rows()).toList();
    List<Reason> remarks =
        shown.stream().flatMap(it -> it.get(0).verdict().reasons().stream()).distinct().toList();
    page.heading("Fits");
    page.table(
        2,
        List.of("SCORE", "COUNT", "GPU", "DRIVER", "FREE", "LINK", "SEE", "NODES"),
        shown.stream().flatMap(group -> rows(group, remarks)).toList());
    if (groups.size() > shown.size()) {
      page.line(2, "and " + count(groups.subList(shown.size(), groups.size())) + " more nodes");
    }
    for (int at = 0; at < remarks.size(); at++) {
      Reason remark = remarks.get(at);
      String lead =
          remark.effect().isDoubt()
              ? Words.of(remark.effect()).replace('-', ' ')
              : "enforce would refuse";
      page.line(2, "[" + (at + 1) + "] " + lead + ", " + remark.code() + ": " + remark.message());
      List<Scored> nodes =
          shown.stream()
              .filter(it -> it.get(0).verdict().reasons().contains(remark))
              .flatMap(List::stream)
              .toList();
      page.line(6, "fix: " + report.fix(remark, nodes));
    }
  }

  private Stream<List<String>> rows(List<Scored> group, List<Reason> remarks) {
    Scored first = group.get(0);
    GpuFacts facts = report.factsOf(first);
    List<String> cells =
        List.of(
            report.pod().isBound() ? "" : String.valueOf(first.score()),
            String.valueOf(group.size()),
            Phrases.orUnknown(facts.model()),
            Phrases.orUnknown(facts.driver()),
            report.free(first.node()),
            first.link(),
            first.verdict().reasons().stream()
                .map(it -> "[" + (remarks.indexOf(it) + 1) + "]")
                .collect(joining()));
    List<String> names = names(group);
    return IntStream.range(0, names.size())
        .mapToObj(
            at ->
                Stream.concat(cells.stream().map(it -> at == 0 ? it : ""), Stream.of(names.get(at)))
                    .toList());
  }

  private void unfit(List<List<Scored>> groups) {
    if (!groups.isEmpty()) {
      page.heading("Does not fit, nearest first");
    }
    for (List<Scored> group : groups.stream().limit(detail.rows()).toList()) {
      List<String> models = report.models(group);
      String lead =
          Phrases.count(group.size(), "node")
              + (models.isEmpty() ? "" : " with " + Phrases.some(models, 3));
      List<String> names = names(group);
      page.line(2, lead + ": " + names.get(0));
      names.stream().skip(1).forEach(line -> page.line(8, line));
      for (Reason reason : group.get(0).verdict().decisive()) {
        page.line(4, reason.code() + ": " + reason.message(group.size()));
        page.line(6, "fix: " + report.fix(reason, group));
      }
    }
    if (groups.size() > detail.rows()) {
      List<List<Scored>> rest = groups.subList(detail.rows(), groups.size());
      page.line(2, "and " + count(rest) + " more (" + tally(rest) + ")");
    }
  }

  private static String tally(List<List<Scored>> groups) {
    Map<String, Integer> codes = new TreeMap<>();
    for (List<Scored> group : groups) {
      group.get(0).verdict().decisive().stream()
          .map(reason -> reason.code().name())
          .distinct()
          .forEach(code -> codes.merge(code, group.size(), Integer::sum));
    }
    return codes.entrySet().stream()
        .map(entry -> entry.getValue() + " " + entry.getKey())
        .collect(joining(", "));
  }

  private List<String> names(List<Scored> group) {
    return detail.lines(group.stream().map(Scored::name).toList());
  }

  private static int count(List<List<Scored>> groups) {
    return groups.stream().mapToInt(List::size).sum();
  }

  private void list(String heading, List<String> lines) {
    if (!lines.isEmpty()) {
      page.heading(heading);
      lines.forEach(line -> page.line(2, line));
    }
  }
}
