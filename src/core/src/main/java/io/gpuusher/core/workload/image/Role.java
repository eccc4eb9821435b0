package io.gpuusher.core.workload.image;

import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Glob;
import io.gpuusher.core.text.Words;
import java.util.List;

/**
 * The part that a library plays in its image, which decides whether its kernels restrict the GPU.
 * {@code libraries.txt} assigns and explains the roles.
 */
public enum Role {
  FRAMEWORK,
  COMPILING_FRAMEWORK,
  COMPILER,
  SUPPORT,
  /** A library that the table does not list, such as an add-on or the image's own program. */
  OTHER;

  private record Row(Glob pattern, Role role) {}

  private static final List<Row> ROWS =
      DataFile.rows(Role.class, "libraries.txt").stream()
          .flatMap(
              row ->
                  DataFile.words(row.get(1)).stream()
                      .map(word -> new Row(new Glob(word), Words.parse(Role.class, row.get(0)))))
          .toList();

  public static Role of(String path) {
    String name = path.substring(path.lastIndexOf('/') + 1);
    String whole = "/" + path;
    return ROWS.stream()
        .filter(row -> row.pattern().matches(row.pattern().pattern().contains("/") ? whole : name))
        .map(Row::role)
        .findFirst()
        .orElse(OTHER);
  }
}
