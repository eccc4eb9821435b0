package io.gpuusher.core.text;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Converts between enum constants and the words that people write: {@code PCIE_SWITCH} is {@code
 * pcie-switch}.
 */
public final class Words {
  private static final Map<Enum<?>, String> WORDS = new ConcurrentHashMap<>();

  private Words() {}

  public static String of(Enum<?> constant) {
    return WORDS.computeIfAbsent(
        constant, it -> it.name().toLowerCase(Locale.ROOT).replace('_', '-'));
  }

  /**
   * Returns the constant that a word names, or throws {@link IllegalArgumentException} with the
   * accepted words and the nearest of them.
   */
  public static <E extends Enum<E>> E parse(Class<E> type, String text) {
    String word = Text.fold(text);
    for (E constant : type.getEnumConstants()) {
      if (of(constant).equals(word) || of(constant).replace("-", "").equals(word)) {
        return constant;
      }
    }
    List<String> words = Arrays.stream(type.getEnumConstants()).map(Words::of).toList();
    throw new IllegalArgumentException(
        "expected one of " + String.join(", ", words) + Spelling.hint(text, words));
  }
}
