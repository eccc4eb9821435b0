package io.gpuusher.core.gpu.cuda;

import io.gpuusher.core.text.Words;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One term of a {@link RequireExpression}, such as {@code driver>=535}. */
public record Constraint(Key key, String operator, String value) {
  /** The fact of a node that a term tests. */
  public enum Key {
    CUDA,
    DRIVER,
    ARCH,
    BRAND
  }

  private static final Pattern FORM =
      Pattern.compile("(?i)(cuda|driver|arch|brand)(!=|<=|>=|[=<>!])([\\w.]{1,32})");

  static Optional<Constraint> parse(String text) {
    Matcher match = FORM.matcher(text);
    if (!match.matches()) {
      return Optional.empty();
    }
    Key key = Key.valueOf(match.group(1).toUpperCase(Locale.ROOT));
    String operator = match.group(2).equals("!") ? "!=" : match.group(2);
    String value = match.group(3).toLowerCase(Locale.ROOT);
    boolean valid =
        key == Key.BRAND
            ? operator.equals("=") || operator.equals("!=")
            : Version.parse(value).isPresent();
    return valid ? Optional.of(new Constraint(key, operator, value)) : Optional.empty();
  }

  /** Returns the term's value as a version. This must not be called on a brand. */
  public Version version() {
    return Version.parse(value).orElseThrow();
  }

  public boolean isCudaFloor() {
    return key == Key.CUDA && operator.equals(">=");
  }

  /**
   * Returns whether the term holds, given the result of comparing the node's fact with the term's
   * value.
   */
  public boolean holds(int order) {
    return switch (operator) {
      case "=" -> order == 0;
      case "!=" -> order != 0;
      case "<" -> order < 0;
      case "<=" -> order <= 0;
      case ">" -> order > 0;
      default -> order >= 0;
    };
  }

  @Override
  public String toString() {
    return Words.of(key) + operator + value;
  }
}
