package io.gpuusher.format.yaml;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BooleanNode;
import tools.jackson.databind.node.DecimalNode;
import tools.jackson.databind.node.LongNode;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.StringNode;

/**
 * Gives an unquoted YAML value the meaning that kubectl gives it: {@code yes} is true and {@code
 * 010} is 8. The value also keeps its text as written, so that the version {@code 12.10} does not
 * become 12.1.
 */
public final class Scalars {
  private static final Set<String> NULL = Set.of("", "~", "null", "Null", "NULL");
  private static final Set<String> TRUE =
      Set.of("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE");
  private static final Set<String> FALSE =
      Set.of("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE");
  private static final Pattern WITH_RADIX =
      Pattern.compile("(?i)([+-]?)0(?:b([01]+)|o?([0-7]+)|x(\\p{XDigit}{1,16}))");
  private static final Pattern DECIMAL =
      Pattern.compile("[+-]?(?:\\.\\d+|\\d+(?:\\.\\d*)?)(?:[eE][+-]?\\d{1,3})?");
  private static final int LONGEST_NUMBER = 100;

  private Scalars() {}

  public static JsonNode unquoted(String text) {
    if (NULL.contains(text)) {
      return NullNode.instance;
    }
    if (TRUE.contains(text) || FALSE.contains(text)) {
      return new BooleanNode(TRUE.contains(text)) {
        @Override
        protected String _asString() {
          return text;
        }
      };
    }
    if (text.length() > LONGEST_NUMBER || "+-.0123456789".indexOf(text.charAt(0)) < 0) {
      return new StringNode(text);
    }
    String digits = text.replace("_", "");
    Matcher whole = WITH_RADIX.matcher(digits);
    if (whole.matches()) {
      int group = whole.group(2) != null ? 2 : whole.group(3) != null ? 3 : 4;
      return number(
          new BigDecimal(
              new BigInteger(
                  whole.group(1) + whole.group(group), group == 2 ? 2 : 8 * (group - 2))),
          text);
    }
    return DECIMAL.matcher(digits).matches() && Double.isFinite(Double.parseDouble(digits))
        ? number(new BigDecimal(digits), text)
        : new StringNode(text);
  }

  private static JsonNode number(BigDecimal value, String text) {
    if (Long.toString(value.longValue()).equals(text)) {
      return new LongNode(value.longValue());
    }
    return new DecimalNode(value) {
      @Override
      public String _asString() {
        return text;
      }
    };
  }
}
