package io.gpuusher.core.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;

/**
 * Reads the data tables that ship as resources beside a class. Cells are separated by {@code |},
 * and a line that starts with {@code #} is a comment.
 */
public final class DataFile {
  private DataFile() {}

  public static List<List<String>> rows(Class<?> beside, String file) {
    return text(beside, file)
        .lines()
        .filter(line -> !line.isBlank() && !line.startsWith("#"))
        .map(line -> Arrays.stream(line.split("\\|", -1)).map(String::strip).toList())
        .toList();
  }

  /** Returns the whole text of a resource beside a class. */
  public static String text(Class<?> beside, String file) {
    try (InputStream in = requireNonNull(beside.getResourceAsStream(file), file)) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Splits a cell at its spaces. */
  public static List<String> words(String cell) {
    return cell.isEmpty() ? List.of() : List.of(cell.split(" +", -1));
  }
}
