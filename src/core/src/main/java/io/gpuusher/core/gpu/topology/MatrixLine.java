package io.gpuusher.core.gpu.topology;

import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** One line of {@code nvidia-smi topo -m}, split into words. */
record MatrixLine(String text, List<String> words) {
  private static final Pattern WORD = Pattern.compile("\\S+");
  private static final Pattern GPU = Pattern.compile("GPU(\\d{1,4})", Pattern.CASE_INSENSITIVE);

  /**
   * Matches the terminal escape that underlines the header: as sent, as a terminal echoes it, or
   * with the escape byte lost.
   */
  private static final Pattern STYLE = Pattern.compile("(?:\\e|\\^\\[)?\\[[0-9;]{0,16}m");

  private static final Pattern ODD_SPACE = Pattern.compile("[\\p{Zs}\\x{FEFF}\\x{200B}]");

  static List<MatrixLine> split(String text) {
    return ODD_SPACE
        .matcher(STYLE.matcher(text).replaceAll(""))
        .replaceAll(" ")
        .lines()
        .filter(line -> !line.isBlank())
        .map(
            line -> new MatrixLine(line, WORD.matcher(line).results().map(m -> m.group()).toList()))
        .toList();
  }

  /** Returns the number of the GPU that the word at this index names, or -1. */
  int gpuAt(int word) {
    Matcher name = GPU.matcher(word < words.size() ? words.get(word) : "");
    return name.matches() ? Integer.parseInt(name.group(1)) : -1;
  }

  int indexOf(String word) {
    return IntStream.range(0, words.size())
        .filter(at -> words.get(at).equalsIgnoreCase(word))
        .findFirst()
        .orElse(-1);
  }

  /** Returns the tab-separated cells after the first {@code count} words, including blank cells. */
  List<String> cellsAfter(int count) {
    int end =
        WORD.matcher(text)
            .results()
            .skip(count - 1L)
            .findFirst()
            .map(word -> word.end())
            .orElse(text.length());
    return Arrays.stream(text.substring(end).split("\t", -1)).skip(1).map(String::strip).toList();
  }
}
