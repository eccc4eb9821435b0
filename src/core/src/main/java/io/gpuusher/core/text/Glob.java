package io.gpuusher.core.text;

/** A pattern in which {@code *} stands for any text, and {@code ?} for one character. */
public record Glob(String pattern) {
  public boolean matches(String text) {
    // Reject by the last character first. Most patterns start with a star, and would otherwise be
    // tried at every offset of the text.
    char last = pattern.isEmpty() ? '*' : pattern.charAt(pattern.length() - 1);
    if (last != '*' && last != '?' && (text.isEmpty() || text.charAt(text.length() - 1) != last)) {
      return false;
    }
    int p = 0;
    int t = 0;
    int star = -1;
    int resume = 0;
    while (t < text.length()) {
      if (p < pattern.length() && pattern.charAt(p) == '*') {
        star = p++;
        resume = t;
      } else if (p < pattern.length()
          && (pattern.charAt(p) == text.charAt(t) || pattern.charAt(p) == '?')) {
        p++;
        t++;
      } else if (star >= 0) {
        p = star + 1;
        t = ++resume;
      } else {
        return false;
      }
    }
    while (p < pattern.length() && pattern.charAt(p) == '*') {
      p++;
    }
    return p == pattern.length();
  }
}
