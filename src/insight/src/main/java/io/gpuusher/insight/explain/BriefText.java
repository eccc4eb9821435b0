package io.gpuusher.insight.explain;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.admission.Warning;
import io.gpuusher.core.filter.Advice;
import io.gpuusher.core.filter.Advisor;
import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.scheduling.NodeScores.Scored;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.ReasonCode.Distance;
import io.gpuusher.core.verdict.Verdict;
import io.gpuusher.insight.report.Detail;
import io.gpuusher.insight.report.Page;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Writes one {@link Report} in the default form of {@code usher explain}: the answer, the reason
 * and the fix, within a screen of 100 columns. {@link ReportText} writes the rest, for {@code
 * --all}.
 */
record BriefText(Report report, Page page) {
  /** The most problems, warnings or notes that are shown of each. */
  private static final int MAX_ITEMS = 2;

  /** The most characters of one item, which is about three lines. */
  private static final int MAX_ITEM = 280;

  void write() {
    page.paragraph();
    page.wrapped(0, ReportText.verdict(report));
    page.wrapped(2, ReportText.request(report));
    var advisor = new Advisor(report.pod(), report.needs());
    report.nodes().forEach(it -> advisor.add(it.node().node(), it.verdict()));
    Optional<Scored> best = report.nodes().stream().filter(Scored::fits).findFirst();
    boolean awaitsNewNode = best.isEmpty() && !report.pools().isEmpty();
    List<Advice> advice = awaitsNewNode ? List.of() : advisor.forPod();

    best.ifPresent(this::bestNode);
    schedulersMessage();
    if (report.crashing() != null) {
      item("why", report.crashing().message());
      item("fix", report.crashing().fix());
    }
    if (advice.isEmpty()) {
      if (report.fits()) {
        needs();
      }
      best.ifPresent(this::doubt);
      otherNodes(best.isPresent(), advisor);
    } else {
      advice(advice);
    }
    warnings();
  }

  /** The message is left out if it is also the reason, which Usher then quotes anyway. */
  private void schedulersMessage() {
    PodStatus.Scheduled scheduled = report.pod().status().scheduled();
    boolean quoted =
        report.nodes().stream()
            .flatMap(it -> it.verdict().reasons().stream())
            .anyMatch(it -> it.code().equals(ReasonCode.SCHEDULER_WAITS));
    if (report.pod().isWaiting()
        && scheduled != null
        && !scheduled.message().isEmpty()
        && !quoted) {
      item("the scheduler says", Text.plain(scheduled.message(), MAX_ITEM / 2));
    }
  }

  private void bestNode(Scored best) {
    GpuFacts facts = report.factsOf(best);
    List<String> details = new ArrayList<>();
    details.add(facts.model() == null ? "GPU model unknown" : facts.model());
    details.add("driver " + Phrases.orUnknown(facts.driver()));
    details.add(report.free(best.node()) + " free");
    if (!best.link().isEmpty()) {
      details.add("linked by " + best.link());
    }
    item(
        report.pod().isBound() ? "node" : "best node",
        best.name() + " (" + String.join(", ", details) + ")");
  }

  /** A model has both a proven and a likely size, of which only the larger is shown. */
  private void needs() {
    long mostMiB =
        report.needs().of(MinMemory.class).stream()
            .mapToLong(it -> it.size().mib())
            .max()
            .orElse(0);
    String needs =
        report.needs().all().stream()
            .filter(
                it ->
                    !(it.condition() instanceof MinMemory memory) || memory.size().mib() == mostMiB)
            .map(it -> it.condition().what() + " (" + Words.of(it.certainty()) + ")")
            .collect(joining(", "));
    item("needs", needs.isEmpty() ? "none found, beyond the number of GPUs" : needs);
  }

  private void doubt(Scored best) {
    best.verdict().doubts().stream()
        .max(Comparator.comparing(Reason::effect))
        .ifPresent(
            doubt -> {
              item(Words.of(doubt.effect()).replace('-', ' '), "the pod " + doubt.message());
              item("fix", report.fix(doubt, List.of(best)));
            });
  }

  /** Says why the other nodes do not take the pod, and what to do if that keeps any pod waiting. */
  private void otherNodes(boolean someFit, Advisor advisor) {
    Diagnosis diagnosis =
        Diagnosis.of(
            report.nodes().stream()
                .map(Scored::verdict)
                .filter(it -> it.distance().compareTo(Distance.NOT_SELECTED) < 0));
    List<Diagnosis.Count> busy = diagnosis.reasons(it -> it.effect() == Effect.WAITS);
    if (!someFit && diagnosis.nodes(Verdict::fitsWhenEmpty) > 0) {
      List<String> names =
          report.nodes().stream()
              .filter(it -> it.verdict().fitsWhenEmpty())
              .map(Scored::name)
              .toList();
      if (report.blockers().isEmpty()) {
        item("busy nodes", Phrases.some(names, Detail.BRIEF.names()));
      }
      // Free room does not help a pod that lacks its volume, so the scheduler's reason comes first.
      List<Diagnosis.Count> causes =
          busy.stream()
              .sorted(
                  Comparator.comparing(
                      it ->
                          !(report.pod().status().lacksVolume()
                              && it.reason().code().equals(ReasonCode.SCHEDULER_WAITS))))
              .toList();
      problems("why", causes);
      report.blockers().lines().forEach(line -> item("in the way", line));
      item("fix", report.fixForRoom(causes.get(0).reason().fix()));
    }
    if (report.fitsToday()) {
      tally("ruled out", diagnosis, Effect.REFUSES);
      tally("enforce would rule out", diagnosis, Effect.UNENFORCED);
      return;
    }
    problems("ruled out", diagnosis.refusals());
    if (someFit && report.obstacle().isEmpty()) {
      String otherwise =
          Advice.fixOf(advisor.forRefusedNodes())
              .orElse(report.pod().isOfDaemonSet() ? "free the other nodes' GPUs" : "add nodes");
      item("fix", report.replicas().wantFewer(report.pod()) + ", or " + otherwise);
    }
  }

  /** A pod that fits needs no more than the codes. A node can count under several. */
  private void tally(String label, Diagnosis diagnosis, Effect effect) {
    Map<ReasonCode, Integer> nodes = new LinkedHashMap<>();
    for (Diagnosis.Count count : diagnosis.reasons(it -> it.effect() == effect)) {
      nodes.computeIfAbsent(
          count.reason().code(),
          code ->
              diagnosis.nodes(
                  verdict ->
                      verdict.reasons().stream()
                          .anyMatch(it -> it.effect() == effect && it.code().equals(code))));
    }
    if (!nodes.isEmpty()) {
      item(
          label,
          nodes.entrySet().stream()
              .map(it -> Phrases.count(it.getValue(), "node") + " by " + it.getKey())
              .collect(joining(", ")));
    }
  }

  private void problems(String label, List<Diagnosis.Count> counts) {
    some(label, Diagnosis.Problem.of(counts).stream().map(Object::toString).toList());
  }

  private void advice(List<Advice> all) {
    for (Advice advice : all.stream().limit(MAX_ITEMS + 1).toList()) {
      item("why", advice.problem() + " [" + advice.code() + "]");
      if (!advice.fix().isEmpty()) {
        item("fix", advice.fix());
      }
      if (!advice.overrule().isEmpty()) {
        page.wrapped(4, advice.overrule() + ".");
      }
    }
  }

  private void warnings() {
    List<String> warnings = new ArrayList<>();
    report.warnings().stream()
        .filter(it -> !it.isAboutFit())
        .map(Warning::text)
        .forEach(warnings::add);
    if (!report.deviceSelector().isEmpty() && ReportText.hasStandaloneClaim(report)) {
      warnings.add(
          "Usher cannot change a standalone claim; --all prints the selector to put in it");
    }
    some("warning", warnings);
    some("note", report.unknown());
  }

  private void some(String label, List<String> items) {
    items.stream().limit(MAX_ITEMS).forEach(text -> item(label, text));
    if (items.size() > MAX_ITEMS) {
      page.line(4, "and " + (items.size() - MAX_ITEMS) + " more");
    }
  }

  private void item(String label, String text) {
    page.wrapped(2, label + ": " + Text.plain(text, MAX_ITEM));
  }
}
