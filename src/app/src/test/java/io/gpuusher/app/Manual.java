package io.gpuusher.app;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the pages under docs/, for the tests that compare the manual with the code. */
public final class Manual {
  private static final Pattern CODE = Pattern.compile("`([^`]+)`");

  private Manual() {}

  public static Path root() {
    return Path.of(System.getProperty("usher.root"));
  }

  /** The paths of all pages, relative to docs/, such as {@code concepts/needs.md}. */
  static List<String> pages() throws IOException {
    Path docs = root().resolve("docs");
    try (Stream<Path> files = Files.walk(docs)) {
      return files
          .map(file -> docs.relativize(file).toString())
          .filter(name -> name.endsWith(".md"))
          .sorted()
          .toList();
    }
  }

  public static String page(String name) {
    try {
      return Files.readString(root().resolve("docs").resolve(name));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The names in code style in the first column of a page's tables. */
  public static List<String> firstCells(String name) {
    return page(name)
        .lines()
        .filter(line -> line.startsWith("| `"))
        .flatMap(line -> CODE.matcher(line.split("\\|", -1)[1]).results())
        .map(code -> code.group(1))
        .toList();
  }
}
