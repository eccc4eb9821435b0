package io.gpuusher.core.text;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Finds the known word that a mistyped word was meant to be, for "did you mean" hints. */
public final class Spelling {
  private static final int LONGEST_COMPARED = 64;

  private static final Pattern NO_LETTER = Pattern.compile("[^a-z]+");

  private Spelling() {}

  /** Returns only the ASCII letters of a word, in lower case. */
  public static String letters(String word) {
    return NO_LETTER.matcher(word.toLowerCase(Locale.ROOT)).replaceAll("");
  }

  /**
   * Returns whether two words differ by at most one wrong or misplaced letter, or by two missing or
   * extra letters.
   */
  public static boolean isNear(String typed, String known) {
    return distance(letters(Text.plain(typed, LONGEST_COMPARED)), letters(known)) <= 2;
  }

  /** Returns the ending "; did you mean X?" for a message, with the nearest of {@code known}. */
  public static String hint(String typed, Collection<String> known) {
    String word = Text.fold(Text.plain(typed, LONGEST_COMPARED));
    return known.stream()
        .min(Comparator.comparingInt(candidate -> distance(word, Text.fold(candidate))))
        .map(nearest -> "; did you mean " + nearest + "?")
        .orElse("");
  }

  /**
   * Computes an edit distance in which a replacement costs two, so that an abbreviation stays near
   * its word.
   */
  private static int distance(String a, String b) {
    int[] row = IntStream.rangeClosed(0, b.length()).toArray();
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j <= b.length(); j++) {
        int replace = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 2);
        diagonal = row[j];
        row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}
