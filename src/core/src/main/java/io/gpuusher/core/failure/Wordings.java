package io.gpuusher.core.failure;

import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Words;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The rows of {@code patterns.txt} and {@code endings.txt}, matched against lower-case lines. */
final class Wordings {
  /** What a line can be other than a cause. {@code endings.txt} describes each. */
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

  /** Parts that a line holds in this order. Matching never goes back, so no text is slow. */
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

  /** The cause of the first row that matches. */
  static Optional<Cause> causeIn(String line) {
    return CAUSES.stream()
        .filter(row -> row.wordings().stream().anyMatch(it -> it.isIn(line)))
        .findFirst()
        .flatMap(row -> Cause.named(row.name()));
  }

  /** The cause of a wording with which the text begins. */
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
