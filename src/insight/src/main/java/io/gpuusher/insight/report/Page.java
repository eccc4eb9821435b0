package io.gpuusher.insight.report;

import io.gpuusher.core.text.Table;
import io.gpuusher.core.text.Text;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Builds the text of a report for a terminal. Each line is bounded and has its control characters
 * removed, so text from a pod or node cannot forge lines or escape sequences.
 */
public final class Page {
  /** The longest line, which must be long enough for a whole DRA device selector. */
  private static final int MAX_LINE = 10_240;

  private static final int WIDTH = 100;
  private static final int HANGING_INDENT = 4;

  private final StringBuilder text = new StringBuilder();

  public void line(int indent, String line) {
    text.append(" ".repeat(indent)).append(Text.plain(line, MAX_LINE).stripTrailing()).append('\n');
  }

  /** Starts a new paragraph with this line. */
  public void heading(String line) {
    paragraph();
    line(0, line);
  }

  public void paragraph() {
    if (!text.isEmpty()) {
      text.append('\n');
    }
  }

  /**
   * Writes prose within {@link #WIDTH} columns, and indents its further lines. A line breaks at a
   * space, or inside a word that is longer than a whole line.
   */
  public void wrapped(int indent, String prose) {
    String rest = Text.plain(prose, MAX_LINE);
    int margin = indent;
    while (rest.codePointCount(0, rest.length()) > WIDTH - margin) {
      int limit = rest.offsetByCodePoints(0, WIDTH - margin);
      int space = rest.lastIndexOf(' ', limit);
      int end = space > 0 ? space : limit;
      line(margin, rest.substring(0, end));
      rest = rest.substring(end).stripLeading();
      margin = indent + HANGING_INDENT;
    }
    line(margin, rest);
  }

  /**
   * Writes an aligned table, and omits the columns that are empty in every row. Each row must have
   * a cell for every heading.
   */
  public void table(int indent, List<String> headings, List<List<String>> rows) {
    List<Integer> filled =
        IntStream.range(0, headings.size())
            .filter(at -> rows.stream().anyMatch(row -> !row.get(at).isEmpty()))
            .boxed()
            .toList();
    UnaryOperator<List<String>> kept = row -> filled.stream().map(row::get).toList();
    if (!filled.isEmpty()) {
      Table.lines(kept.apply(headings), rows.stream().map(kept).toList())
          .forEach(line -> line(indent, line));
    }
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
