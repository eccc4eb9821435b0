package io.gpuusher.core.text;

import java.util.Locale;

/** Makes untrusted text safe for a one-line message. */
public final class Text {
  private static final int QUOTED_LENGTH = 64;

  private Text() {}

  /**
   * Returns the text cut to {@code limit} characters, with {@code ?} in place of line breaks and
   * anything else that a terminal would act on.
   */
  public static String plain(String text, int limit) {
    if (text.length() <= limit && isPrintableAscii(text)) {
      return text;
    }
    boolean cut = text.codePointCount(0, text.length()) > limit;
    StringBuilder out = new StringBuilder();
    text.codePoints()
        .limit(cut ? limit - 3 : limit)
        .forEach(c -> out.appendCodePoint(printable(c) ? c : '?'));
    return cut ? out + "..." : out.toString();
  }

  public static String quote(String text) {
    return '"' + plain(text, QUOTED_LENGTH) + '"';
  }

  /**
   * Returns the text in lower case and without white space, for comparing values in which neither
   * matters.
   */
  public static String fold(String text) {
    StringBuilder out = new StringBuilder(text.length());
    for (int at = 0; at < text.length(); at++) {
      char c = text.charAt(at);
      if (!Character.isWhitespace(c) && !Character.isSpaceChar(c)) {
        out.append(c);
      }
    }
    return out.toString().toLowerCase(Locale.ROOT);
  }

  private static boolean isPrintableAscii(String text) {
    for (int at = 0; at < text.length(); at++) {
      if (text.charAt(at) < ' ' || text.charAt(at) > '~') {
        return false;
      }
    }
    return true;
  }

  private static boolean printable(int c) {
    int type = Character.getType(c);
    return type != Character.CONTROL
        && type != Character.FORMAT
        && type != Character.SURROGATE
        && type != Character.LINE_SEPARATOR
        && type != Character.PARAGRAPH_SEPARATOR;
  }
}
