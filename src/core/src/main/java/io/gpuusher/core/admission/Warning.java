package io.gpuusher.core.admission;

import io.gpuusher.core.text.Text;

/**
 * A warning for a pod's author.
 *
 * @param saysNoNodeFits whether the text is one of the reasons for which no node fits the pod. A
 *     workload's review replaces those by the single reason that it has a fix for.
 */
public record Warning(String text, boolean saysNoNodeFits) {
  /** The API server truncates a warning that is longer than this. */
  private static final int MAX_LENGTH = 256;

  public static Warning of(String text) {
    return new Warning(text, false);
  }

  static Warning noNodeFits(String reason) {
    return new Warning("no node fits today: " + reason, true);
  }

  /** Returns the warning as the API server takes it: on one line, and of bounded length. */
  public Warning bounded() {
    return new Warning(Text.plain(text, MAX_LENGTH), saysNoNodeFits);
  }
}
