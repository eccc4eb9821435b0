package io.gpuusher.core.gpu.cuda;

import io.gpuusher.core.text.Text;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An amount of GPU memory, both as it was written and rounded down to MiB. */
public record MemorySize(long mib, String text) {
  /**
   * The cap on computed sizes: far above any GPU, and small enough that {@link #parse} reads it
   * back.
   */
  public static final int MOST_GIB = 1 << 20;

  private static final Pattern FORM = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,6})?)([mgt])(i?)b?");
  private static final BigDecimal MIB = BigDecimal.valueOf(1 << 20);

  /**
   * Parses a size such as {@code 80G} or {@code 40Gi}, or throws {@link IllegalArgumentException}
   * with the accepted forms.
   */
  public static MemorySize parse(String text) {
    String folded = Text.fold(text);
    Matcher match = FORM.matcher(folded);
    if (match.matches()) {
      BigDecimal unit =
          BigDecimal.valueOf(match.group(3).isEmpty() ? 1000 : 1024)
              .pow("mgt".indexOf(match.group(2)) + 2);
      long mib =
          new BigDecimal(match.group(1)).multiply(unit).divideToIntegralValue(MIB).longValue();
      if (mib > 0) {
        return new MemorySize(
            mib, match.group(1) + match.group(2).toUpperCase(Locale.ROOT) + match.group(3));
      }
    }
    String hint = folded.matches("[1-9]\\d{0,2}") ? "; did you mean " + folded + "G?" : "";
    throw new IllegalArgumentException(
        "expected a size with its unit, such as 80G, 80GB or 40Gi" + hint);
  }

  /** Returns a phrase such as {@code 14.9 GiB}. */
  public static String describeGib(double gib) {
    return String.format(Locale.ROOT, "%.1f GiB", gib);
  }

  /** Returns the size rounded down to a tenth of a GiB, but at least one tenth. */
  public static MemorySize ofGib(double gib) {
    long tenths = Math.max(1, (long) (Math.min(MOST_GIB, gib) * 10));
    return new MemorySize(tenths * 1024 / 10, tenths / 10.0 + "Gi");
  }

  /**
   * Returns the same number in decimal units, if that would fit a card that this size does not.
   * Authors write 80Gi for an "80 GB" card, which has slightly less.
   */
  public Optional<MemorySize> decimalThatFits(long cardMiB) {
    if (!text.endsWith("Gi") || cardMiB >= mib) {
      return Optional.empty();
    }
    return Optional.of(parse(text.substring(0, text.length() - 1)))
        .filter(decimal -> decimal.mib <= cardMiB);
  }

  @Override
  public String toString() {
    return text;
  }
}
