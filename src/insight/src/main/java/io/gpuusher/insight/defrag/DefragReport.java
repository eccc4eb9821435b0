package io.gpuusher.insight.defrag;

import io.gpuusher.core.defrag.Defragmentation;
import io.gpuusher.core.defrag.Defragmentation.Unplaced;
import io.gpuusher.core.defrag.Plan;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.report.Detail;
import io.gpuusher.insight.report.Page;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Prints the answer of {@code usher defrag} as text or as JSON. */
public record DefragReport(Defragmentation answer) {
  /** Returns whether every waiting pod has a plan or needs none. */
  public boolean placesAll() {
    return answer.unplaced().stream().allMatch(Unplaced::needsNoMove);
  }

  public ObjectNode json() {
    ObjectNode json = Json.object();
    ArrayNode plans = json.putArray("plans");
    for (Plan plan : answer.plans()) {
      ArrayNode moves =
          plans.addObject().put("pod", plan.pod().key()).put("node", plan.node()).putArray("moves");
      for (Plan.Move move : plan.moves()) {
        moves
            .addObject()
            .put("pod", move.pod().key())
            .put("from", move.from())
            .put("to", move.to());
      }
    }
    for (Unplaced pod : answer.unplaced()) {
      ObjectNode entry =
          json.withArrayProperty("unplaced")
              .addObject()
              .put("pod", pod.pod().key())
              .put("reason", pod.reason());
      pod.details().forEach(entry.putArray("details")::add);
    }
    return json;
  }

  /** Returns every plan in full, because a reader must see each move before agreeing to it. */
  public String text(Detail detail) {
    Page page = new Page();
    for (Plan plan : answer.plans()) {
      page.heading(headline(plan) + ":");
      page.table(
          2,
          List.of("POD", "GPUS", "FROM", "TO"),
          plan.moves().stream()
              .map(
                  it ->
                      List.of(
                          it.pod().key(),
                          String.valueOf(it.pod().demand().total()),
                          it.from(),
                          it.to()))
              .toList());
    }
    Map<String, List<Unplaced>> byReason =
        answer.unplaced().stream()
            .collect(
                Collectors.groupingBy(Unplaced::reason, LinkedHashMap::new, Collectors.toList()));
    byReason.values().stream().limit(detail.rows()).forEach(alike -> write(alike, detail, page));
    if (byReason.size() > detail.rows()) {
      int more = byReason.values().stream().skip(detail.rows()).mapToInt(List::size).sum();
      page.heading("And " + Phrases.count(more, "more pod") + " without a plan; see --all.");
    }
    if (answer.plans().isEmpty() && answer.unplaced().isEmpty()) {
      page.heading("No GPU pod is waiting.");
    }
    return page.toString();
  }

  /** Returns words such as {@code ml/train (8 GPUs) fits h0 after 2 moves}. */
  public static String headline(Plan plan) {
    return "%s (%s) fits %s after %s"
        .formatted(
            plan.pod().key(),
            Phrases.count(plan.pod().demand().total(), "GPU"),
            plan.node(),
            Phrases.count(plan.moves().size(), "move"));
  }

  private static void write(List<Unplaced> alike, Detail detail, Page page) {
    Unplaced first = alike.get(0);
    page.heading(first.pod().key() + " has no plan: " + first.reason() + ".");
    first.details().forEach(line -> page.line(2, line));
    if (alike.size() > 1) {
      List<String> others = alike.stream().skip(1).map(it -> it.pod().key()).toList();
      page.line(2, "These have none for the same reason:");
      detail.lines(others).forEach(line -> page.line(4, line));
    }
  }
}
