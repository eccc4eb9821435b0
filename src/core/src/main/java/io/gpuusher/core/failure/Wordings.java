package io.gpuusher.core.failure;

import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Words;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Matches lower-case log lines against two data files: {@code patterns.txt}, which has the wordings
 * of each {@link Cause}, and {@code endings.txt}, which has those of each {@link Kind}.
 */
final class Wordings {
  /**
   * The roles that a line can have besides naming a cause. {@code endings.txt} describes each role.
   */
  enum Kind {
    QUOTED,
    NVIDIA_MOUNT,
    HANDLED,
    WRAPPED,
    CHAINED,
    NOISE,
    OWN,
    NO_GPU,
    FOLLOW_UP,
    FAILURE,
    PROGRESS,
    NO_DRIVER,
    LOADING,
    MID_RUN,
    BUILD_FLAGS
  }

  /**
   * Pieces of text that a line must contain in this order. Matching never backtracks, so a hostile
   * log cannot make it slow.
   */
  private record Wording(List<String> parts) {
    boolean isIn(String line) {
      int from = 0;
      for (String part : parts) {
        int at = line.indexOf(part, from);
        if (at < 0) {
          return false;
        }
        from = at + part.length();
      }
      return true;
    }
  }

  private record Row(String name, List<Wording> wordings) {}

  private static final List<Row> CAUSES = rows("patterns.txt");
  private static final Map<Kind, List<Wording>> KINDS =
      rows("endings.txt").stream()
          .collect(
              Collectors.groupingBy(
                  row -> Words.parse(Kind.class, row.name()),
                  Collectors.flatMapping(row -> row.wordings().stream(), Collectors.toList())));

  private Wordings() {}

  private static List<Row> rows(String file) {
    return DataFile.rows(Wordings.class, file).stream()
        .map(
            cells ->
                new Row(
                    cells.get(0),
                    cells.stream()
                        .skip(1)
                        .map(cell -> new Wording(List.of(cell.split("\\*", -1))))
                        .toList()))
        .toList();
  }

  /** Returns the cause of the first row of {@code patterns.txt} that matches the line. */
  static Optional<Cause> causeIn(String line) {
    return CAUSES.stream()
        .filter(row -> row.wordings().stream().anyMatch(it -> it.isIn(line)))
        .findFirst()
        .flatMap(row -> Cause.named(row.name()));
  }

  /** Returns the cause whose wording stands at the very start of the text. */
  static Optional<Cause> causeAtStartOf(String text) {
    return CAUSES.stream()
        .filter(
            row ->
                row.wordings().stream()
                    .anyMatch(it -> text.startsWith(it.parts().get(0)) && it.isIn(text)))
        .findFirst()
        .flatMap(row -> Cause.named(row.name()));
  }

  static boolean is(Kind kind, String line) {
    return KINDS.getOrDefault(kind, List.of()).stream().anyMatch(it -> it.isIn(line));
  }
}
