package io.gpuusher.insight.simulate;

import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.yaml.TextFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/**
 * Reads a CSV file with named columns for {@link TraceFiles}, and accepts the variations that
 * spreadsheets save, such as other delimiters and title lines. Mistakes throw {@link BadInput}.
 */
final class CsvTable {
  private static final int LINES_BEFORE_THE_HEADER = 20;

  /**
   * A whole number, perhaps with the trailing zeros that a spreadsheet adds. Exactly three zeros
   * are refused, because "1,000" and "1.000" may mean a thousand.
   */
  private static final Pattern WHOLE = Pattern.compile("\\+?(\\d{1,13})(?:[.,](?:0{1,2}|0{4,}))?");

  private static final Pattern EXPONENT = Pattern.compile("\\d(\\.\\d{1,15})?[eE]\\+?\\d{1,2}");
  private static final Set<String> TOTALS = Set.of("total", "totals", "grandtotal", "sum");

  private CsvTable() {}

  /** One row of data. Column names are matched without regard to case and punctuation. */
  record Row(String file, long line, Map<String, String> cells) {
    String text(String column) {
      return cells.getOrDefault(fold(column), "");
    }

    /**
     * Returns the cell of an optional column. If that column is absent but another matches {@code
     * alike}, this throws {@link BadInput}, because the user's data would be ignored silently.
     */
    String optional(String column, Pattern alike) {
      if (!cells.containsKey(fold(column))) {
        cells.keySet().stream()
            .filter(alike.asMatchPredicate())
            .findFirst()
            .ifPresent(
                other -> {
                  throw new BadInput(
                      "%s: the column %s would be ignored; name it %s, or remove it"
                          .formatted(file, Text.quote(other), column));
                });
      }
      return text(column);
    }

    long whole(String column, long most) {
      Matcher plain = WHOLE.matcher(text(column));
      String digits = plain.matches() ? plain.group(1) : text(column);
      BigDecimal number =
          plain.matches() || EXPONENT.matcher(digits).matches() ? new BigDecimal(digits) : null;
      if (number == null
          || number.stripTrailingZeros().scale() > 0
          || number.compareTo(BigDecimal.valueOf(most)) > 0) {
        throw bad(
            "%s is %s; expected a whole number from 0 to %d, in plain digits"
                .formatted(column, Text.quote(text(column)), most));
      }
      return number.longValueExact();
    }

    BadInput bad(String problem) {
      return new BadInput(file + ": line " + line + ": " + problem);
    }
  }

  /** Reads the rows. The header is the first line that has all the {@code required} columns. */
  static List<Row> read(Path file, List<String> required) {
    List<String> lines = TextFiles.decode(TextFiles.read(file)).lines().toList();
    for (int at = 0; at < Math.min(lines.size(), LINES_BEFORE_THE_HEADER); at++) {
      for (String delimiter : List.of(",", ";", "\t", "|")) {
        List<String> header =
            Arrays.stream(lines.get(at).split(Pattern.quote(delimiter), -1))
                .map(CsvTable::fold)
                .toList();
        if (required.stream().map(CsvTable::fold).allMatch(header::contains)) {
          return rows(file, header, delimiter, lines, at + 1);
        }
      }
    }
    throw new BadInput(file + ": no header line with the columns " + String.join(", ", required));
  }

  private static List<Row> rows(
      Path file, List<String> header, String delimiter, List<String> lines, int first) {
    if (header.stream().anyMatch(it -> !it.isEmpty() && Collections.frequency(header, it) > 1)) {
      throw new Row(file.toString(), first, Map.of()).bad("a column appears twice");
    }
    CSVFormat format =
        CSVFormat.DEFAULT.builder().setDelimiter(delimiter).setIgnoreSurroundingSpaces(true).get();
    List<Row> rows = new ArrayList<>();
    String text = String.join("\n", lines.subList(first, lines.size())) + "\n";
    try (CSVParser parser = CSVParser.parse(text, format)) {
      for (CSVRecord record : parser) {
        Map<String, String> cells = new HashMap<>();
        var row = new Row(file.toString(), first + parser.getCurrentLineNumber(), cells);
        header.forEach(column -> cells.put(column, ""));
        for (int at = 0; at < record.size(); at++) {
          if (at < header.size()) {
            cells.put(header.get(at), record.get(at).strip());
          } else if (!record.get(at).isBlank()) {
            throw row.bad("more cells than the header has columns");
          }
        }
        if (TOTALS.contains(fold(record.get(0)))) {
          throw row.bad("a row of totals would count as one more entry; remove it");
        }
        boolean repeatsHeader = record.stream().map(CsvTable::fold).toList().equals(header);
        if (!repeatsHeader && !record.stream().allMatch(String::isBlank)) {
          rows.add(row);
        }
      }
    } catch (IOException | UncheckedIOException e) {
      throw new BadInput(file + ": not CSV: " + Text.plain(String.valueOf(e.getMessage()), 200));
    }
    return rows;
  }

  private static String fold(String column) {
    return column.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
  }
}
