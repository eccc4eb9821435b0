package io.gpuusher.core.text;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Aligns rows of equal length in columns that are two spaces apart. */
public final class Table {
  private Table() {}

  public static Stream<String> lines(List<String> headings, List<List<String>> rows) {
    return lines(headings, rows::stream, column -> false);
  }

  /**
   * Returns the table's lines. The rows are streamed twice, once to measure them, so that a long
   * table need not be held in memory.
   */
  public static Stream<String> lines(
      List<String> headings, Supplier<Stream<List<String>>> rows, IntPredicate rightAligned) {
    int[] widths = headings.stream().mapToInt(String::length).toArray();
    rows.get()
        .forEach(row -> Arrays.setAll(widths, at -> Math.max(widths[at], row.get(at).length())));
    return Stream.concat(Stream.of(headings), rows.get())
        .map(
            row ->
                IntStream.range(0, widths.length)
                    .mapToObj(at -> pad(row.get(at), widths[at], rightAligned.test(at)))
                    .collect(joining("  "))
                    .stripTrailing());
  }

  private static String pad(String cell, int width, boolean rightAligned) {
    String spaces = " ".repeat(width - cell.length());
    return rightAligned ? spaces + cell : cell + spaces;
  }
}
