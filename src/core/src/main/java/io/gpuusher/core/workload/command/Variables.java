package io.gpuusher.core.workload.command;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Expands references to a container's environment variables, as the kubelet and a shell do.
 *
 * <p>A value goes through string concatenation and word splitting before anything reads it. So what
 * is known about the value travels inside it, as control characters that no real argument contains.
 */
final class Variables {
  /** Takes the place of text that cannot be known before the container runs. */
  static final String UNKNOWN = "\0";

  /**
   * Precedes a value that was assigned in a branch or taken from a default, and so may be wrong.
   */
  static final String GUESSED = "\1";

  /** Precedes a value from a ConfigMap, which may change before the container starts. */
  static final String FROM_CONFIG_MAP = "\2";

  private static final int MAX_VALUE = 4096;
  private static final int MAX_EXPANDED = 1 << 20;
  private static final Pattern KUBELET = Pattern.compile("\\$\\$|\\$\\(([\\w.-]{1,128})\\)");

  private final Map<String, String> values = new HashMap<>();
  private final ConfigMapValues configMaps;
  private int budget = MAX_EXPANDED;

  Variables(ConfigMapValues configMaps) {
    this.configMaps = configMaps;
  }

  /** Returns the word as the program would see it, without the markers of its origin. */
  static String unmarked(String word) {
    return word.replace(GUESSED, "").replace(FROM_CONFIG_MAP, "");
  }

  void set(String name, String value) {
    values.put(name, value);
  }

  /**
   * Returns a variable's value, or empty if the pod's spec does not show it. The image or a Secret
   * may still set such a variable.
   */
  Optional<String> find(String name) {
    return Optional.ofNullable(values.get(name))
        .or(() -> configMaps.envFrom(name).map(FROM_CONFIG_MAP::concat))
        .map(value -> value.length() > MAX_VALUE || !spend(value.length()) ? UNKNOWN : value);
  }

  /**
   * Charges expanded text to a budget, and returns false once that is used up. Without a budget,
   * variables that each double the previous one could exhaust memory.
   */
  boolean spend(int characters) {
    budget = Math.max(-1, budget - characters);
    return budget >= 0;
  }

  /** Replaces each {@code $(NAME)}, as the kubelet does before any shell sees the text. */
  String expand(String text) {
    return text.indexOf('$') < 0
        ? text
        : KUBELET
            .matcher(text)
            .replaceAll(
                match ->
                    Matcher.quoteReplacement(
                        match.group(1) == null ? "$" : find(match.group(1)).orElse(UNKNOWN)));
  }
}
