package io.gpuusher.core.admission;

import io.gpuusher.core.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A warning for a pod's author. A good one says what is wrong, the fix, and how to overrule Usher,
 * each as a sentence of its own.
 *
 * @param isAboutFit whether the text says that no node suits the pod. {@code usher explain} leaves
 *     such a warning out of its text, which gives the same advice in a place of its own.
 */
public record Warning(String text, boolean isAboutFit) {
  /** The webhook puts this before every warning, since kubectl does not say whose a warning is. */
  public static final String PREFIX = "gpu-usher: ";

  /** The API server may truncate a warning that is longer than this. */
  private static final int MAX_LENGTH = 256;

  private static final int MAX_LINES = 3;

  /** The end of an overlong sentence is kept, because it says what the nodes have, and the code. */
  private static final int KEPT_END = 90;

  private static final Pattern NEXT_SENTENCE = Pattern.compile("(?<=[.?]) (?=[A-Z])");

  public static Warning of(String text) {
    return new Warning(text, false);
  }

  /**
   * Returns the warning as the API server takes it, which is one line unless that would be too
   * long. The warning is then split between its sentences, so that the fix is not cut off.
   *
   * @param lead the words that begin each line, such as a workload's kind and name
   */
  public List<String> lines(String lead) {
    int room = MAX_LENGTH - PREFIX.length() - lead.length();
    List<String> lines = new ArrayList<>();
    for (String sentence : NEXT_SENTENCE.split(Text.plain(text, 2 * MAX_LINES * MAX_LENGTH), -1)) {
      int last = lines.size() - 1;
      if (last >= 0 && lines.get(last).length() + 1 + sentence.length() <= room) {
        lines.set(last, lines.get(last) + " " + sentence);
      } else {
        lines.add(shortened(sentence, room));
      }
    }
    return lines.stream().limit(MAX_LINES).map(lead::concat).toList();
  }

  private static String shortened(String sentence, int room) {
    if (sentence.codePointCount(0, sentence.length()) <= room) {
      return sentence;
    }
    return Text.plain(sentence, room - KEPT_END)
        + sentence.substring(sentence.offsetByCodePoints(sentence.length(), -KEPT_END));
  }
}
