package io.gpuusher.core.pod;

import io.gpuusher.core.text.Text;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** One expression of a node selector term, with Kubernetes' operator names. */
public record Requirement(String key, String operator, List<String> values) {
  /** The only key that {@code matchFields} supports. */
  public static final String NODE_NAME = "metadata.name";

  private static final int MAX_SHOWN = 6;
  private static final String NOT_IN = "NotIn";
  private static final Pattern INTEGER = Pattern.compile("[+-]?\\d{1,18}");

  public static Requirement notIn(String key, Collection<String> values) {
    return new Requirement(key, NOT_IN, List.copyOf(values));
  }

  public static Requirement exists(String key) {
    return new Requirement(key, "Exists", List.of());
  }

  /** Returns whether the labels meet every requirement, as any labels do if there is none. */
  public static boolean allMatch(List<Requirement> requirements, Map<String, String> labels) {
    for (Requirement requirement : requirements) {
      if (!requirement.matches(labels)) {
        return false;
      }
    }
    return true;
  }

  public boolean isField() {
    return key.equals(NODE_NAME);
  }

  public boolean matches(Map<String, String> labels) {
    String label = labels.get(key);
    return switch (operator) {
      case "In" -> label != null && values.contains(label);
      case NOT_IN -> label == null || !values.contains(label);
      case "Exists" -> label != null;
      case "DoesNotExist" -> label == null;
      case "Gt" -> label != null && order(label) > 0;
      case "Lt" -> label != null && order(label) < 0;
      default -> false;
    };
  }

  /**
   * Compares the label with the value as integers. Returns zero, which satisfies neither Gt nor Lt,
   * if either is not an integer.
   */
  private int order(String label) {
    boolean integers =
        values.size() == 1
            && INTEGER.matcher(label).matches()
            && INTEGER.matcher(values.get(0)).matches();
    return integers ? Long.compare(Long.parseLong(label), Long.parseLong(values.get(0))) : 0;
  }

  /**
   * Returns true if {@code other} is redundant beside this requirement. Only requirements of the
   * same key and operator are recognised.
   */
  public boolean implies(Requirement other) {
    return key.equals(other.key)
        && operator.equals(other.operator)
        && (operator.equals(NOT_IN)
            ? new HashSet<>(values).containsAll(other.values)
            : values.equals(other.values));
  }

  /**
   * Words the requirement for a message. A long list is cut in the middle, because in a list of
   * excluded drivers the last value matters most.
   */
  public String describe() {
    int last = values.size() - 1;
    String shown =
        values.size() > MAX_SHOWN
            ? " [%s, %s, ... %s, %s]"
                .formatted(values.get(0), values.get(1), values.get(last - 1), values.get(last))
            : values.isEmpty() ? "" : " " + values;
    return Text.plain(key + " " + operator + shown, 400);
  }
}
