package io.gpuusher.insight.report;

import io.gpuusher.core.text.Phrases;
import java.util.ArrayList;
import java.util.List;

/**
 * The limits that shorten a report. {@link #BRIEF} is the commands' default, {@link #PAGE} is for
 * the console and the service's longest answers, and {@link #ALL} is for {@code --all}.
 *
 * @param rows the most rows of one table, or findings of one kind
 * @param names the most node or pod names in one list
 */
public record Detail(int rows, int names) {
  public static final Detail BRIEF = new Detail(10, 4);
  public static final Detail PAGE = new Detail(50, 20);
  public static final Detail ALL = new Detail(Integer.MAX_VALUE, Integer.MAX_VALUE);

  private static final int NAMES_A_LINE = 8;

  /**
   * Wraps a list of names into lines. If there are more than {@link #names}, the last line ends
   * with the number left out.
   */
  public List<String> lines(List<String> all) {
    List<String> lines = new ArrayList<>();
    int from = 0;
    for (; from + NAMES_A_LINE < Math.min(names, all.size()); from += NAMES_A_LINE) {
      lines.add(String.join(", ", all.subList(from, from + NAMES_A_LINE)) + ",");
    }
    if (!all.isEmpty()) {
      lines.add(Phrases.some(all.subList(from, all.size()), names - from));
    }
    return lines;
  }
}
