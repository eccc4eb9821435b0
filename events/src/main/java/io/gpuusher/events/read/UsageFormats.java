package io.gpuusher.events.read;

import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Table;
import io.gpuusher.core.text.Text;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Prints a {@link Usage} report as a table, JSON or CSV. */
public final class UsageFormats {
  private static final String NO_PRICE = "no price";

  /**
   * Matches text that a spreadsheet would run as a formula, or convert to a number, a date or a
   * boolean.
   */
  private static final Pattern NOT_LEFT_AS_TEXT =
      Pattern.compile(
          "(?is)\\s*[=+\\-@＝＋－＠].*|[\\d.,:/e+\\- ]*\\d[\\d.,:/e+\\- ]*|true|false"
              + "|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-?\\d+");

  private UsageFormats() {}

  public static void table(Usage usage, PrintWriter out) {
    List<String> headings = new ArrayList<>();
    usage
        .by()
        .forEach(
            each ->
                headings.add(
                    Text.plain(each.labelKey().orElse(each.name()), 200).toUpperCase(Locale.ROOT)));
    headings.addAll(
        usage.priced() ? List.of("PODS", "GPU HOURS", "COST") : List.of("PODS", "GPU HOURS"));
    if (usage.withIdle()) {
      headings.addAll(usage.priced() ? List.of("IDLE HOURS", "IDLE COST") : List.of("IDLE HOURS"));
    }
    UnaryOperator<String> text = value -> value.isEmpty() ? "<none>" : Text.plain(value, 200);
    Table.lines(
            headings,
            () -> usage.lines().stream().map(line -> cells(usage, line, text, false)),
            column -> column >= usage.by().size())
        .forEach(line -> out.append(line).append('\n'));
  }

  public static void csv(Usage usage, PrintWriter out) {
    List<String> headings =
        new ArrayList<>(usage.by().stream().map(each -> asText(each.name())).toList());
    headings.addAll(List.of("pods", "gpuHours", "gpuSeconds"));
    if (usage.priced()) {
      headings.add("cost");
    }
    if (usage.withIdle()) {
      headings.addAll(List.of("idleGpuHours", "idleGpuSeconds"));
      if (usage.priced()) {
        headings.add("idleCost");
      }
    }
    try {
      CSVFormat.RFC4180.printRecord(out, headings.toArray());
      for (Usage.Line line : usage.lines()) {
        CSVFormat.RFC4180.printRecord(
            out, cells(usage, line, UsageFormats::asText, true).toArray());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void json(Usage usage, PrintWriter out) {
    ObjectNode json = Json.object();
    // Each line is converted to JSON only as it is written, to keep a large report's memory low.
    Iterable<ObjectNode> lines =
        () -> usage.lines().stream().map(line -> json(usage, line)).iterator();
    json.putPOJO("usage", lines);
    ArrayNode gaps = json.putArray("gaps");
    for (Usage.Gap gap : usage.gaps()) {
      gaps.addObject()
          .put("from", JsonTrees.text(gap.from()))
          .put("to", gap.to().toString())
          .put("cause", gap.cause());
    }
    json.put("running", usage.running())
        .put("estimated", usage.estimated())
        .put("repeats", usage.repeats())
        .put("unreadable", usage.unreadable());
    if (usage.priced()) {
      usage.unpriced().forEach(json.putArray("unpriced")::add);
    }
    Json.MAPPER
        .writerWithDefaultPrettyPrinter()
        .with(JsonWriteFeature.ESCAPE_NON_ASCII)
        .without(StreamWriteFeature.AUTO_CLOSE_TARGET)
        .writeValue(out, json);
    out.print('\n');
  }

  private static ObjectNode json(Usage usage, Usage.Line line) {
    ObjectNode json = Json.object();
    for (int at = 0; at < usage.by().size(); at++) {
      json.put(usage.by().get(at).name(), line.values().get(at));
    }
    json.put("pods", line.pods())
        .put("gpuHours", line.gpuHours())
        .put("gpuSeconds", line.gpuSeconds());
    if (usage.priced()) {
      json.put("cost", line.cost());
    }
    if (usage.withIdle()) {
      Usage.Idle idle = line.idle();
      json.put("idleGpuHours", idle.isKnown() ? idle.gpuHours() : null)
          .put("idleGpuSeconds", idle.isKnown() ? Long.valueOf(idle.gpuSeconds()) : null)
          .put("measuredGpuSeconds", idle.measuredSeconds());
      if (usage.priced()) {
        json.put("idleCost", idle.isKnown() ? idle.cost() : null);
      }
    }
    return json;
  }

  /** Returns the notes that qualify the sums, such as gaps, estimates and missing prices. */
  public static List<String> caveats(Usage usage, boolean runningCounted) {
    List<String> notes = new ArrayList<>();
    for (Usage.Gap gap : usage.gaps()) {
      String from = gap.from() == null ? "" : "from " + gap.from() + " ";
      notes.add(
          "events may be missing "
              + from
              + "until "
              + gap.to()
              + " ("
              + Text.plain(gap.cause(), 64)
              + ")");
    }
    if (usage.running() > 0 && !runningCounted) {
      notes.add("pods still running, which are not counted: " + usage.running());
    }
    if (usage.estimated() > 0) {
      notes.add(
          "pods whose end or GPUs nobody saw, counted for the least that they held: "
              + usage.estimated());
    }
    if (usage.withIdle() && usage.unmeasuredHours().signum() > 0) {
      notes.add(
          "GPU hours whose idle time is unknown, because their pods still run, shared a card or had no agent: "
              + usage.unmeasuredHours().toPlainString());
    }
    if (usage.unreadable() > 0) {
      notes.add("records skipped because they are not readable events: " + usage.unreadable());
    }
    for (int at = 0; at < usage.by().size(); at++) {
      int column = at;
      usage
          .by()
          .get(at)
          .labelKey()
          .filter(
              key ->
                  !usage.lines().isEmpty()
                      && usage.lines().stream()
                          .allMatch(line -> line.values().get(column).isEmpty()))
          .ifPresent(
              key ->
                  notes.add(
                      "no pod has the label "
                          + Text.quote(key)
                          + "; events carry only those of events.podLabels"));
    }
    usage
        .unpriced()
        .forEach(
            name ->
                notes.add(
                    "no price for "
                        + Text.plain(name, 400)
                        + "; lines that include it have no cost"));
    return notes;
  }

  private static List<String> cells(
      Usage usage, Usage.Line line, UnaryOperator<String> text, boolean withSeconds) {
    List<String> cells = new ArrayList<>(line.values());
    cells.replaceAll(text);
    cells.add(String.valueOf(line.pods()));
    cells.addAll(figures(usage, line.gpuHours(), line.gpuSeconds(), line.cost(), withSeconds));
    if (usage.withIdle()) {
      Usage.Idle idle = line.idle();
      figures(usage, idle.gpuHours(), idle.gpuSeconds(), idle.cost(), withSeconds)
          .forEach(figure -> cells.add(idle.isKnown() ? figure : Phrases.UNKNOWN));
    }
    return cells;
  }

  private static List<String> figures(
      Usage usage, BigDecimal hours, long seconds, @Nullable BigDecimal cost, boolean withSeconds) {
    List<String> figures = new ArrayList<>(List.of(hours.toPlainString()));
    if (withSeconds) {
      figures.add(String.valueOf(seconds));
    }
    if (usage.priced()) {
      figures.add(cost == null ? NO_PRICE : cost.toPlainString());
    }
    return figures;
  }

  private static String asText(String value) {
    String plain = Text.plain(value, 200);
    return NOT_LEFT_AS_TEXT.matcher(plain).matches() ? "'" + plain : plain;
  }
}
