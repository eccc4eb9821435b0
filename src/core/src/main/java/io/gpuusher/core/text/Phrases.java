package io.gpuusher.core.text;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** Words counts and lists for messages. */
public final class Phrases {
  public static final String UNKNOWN = "unknown";

  private Phrases() {}

  /** Returns a phrase such as {@code 1 node} or {@code 2 nodes}. */
  public static String count(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  /** Returns a phrase such as {@code 1 node has} or {@code 2 nodes have}. */
  public static String having(long count, String noun) {
    return count(count, noun) + (count == 1 ? " has" : " have");
  }

  /**
   * Returns a phrase such as {@code a, b and 3 more}. A single item over the limit is listed rather
   * than counted.
   */
  public static String some(Collection<String> items, int limit) {
    return items.size() - 1 <= limit
        ? String.join(", ", items)
        : items.stream()
            .limit(limit)
            .collect(joining(", ", "", " and " + (items.size() - limit) + " more"));
  }

  /** Joins clauses as sentences, and leaves out the empty ones. The last gets no full stop. */
  public static String sentences(String... clauses) {
    StringBuilder text = new StringBuilder();
    for (String clause : clauses) {
      if (!text.isEmpty() && !clause.isEmpty()) {
        text.append(text.charAt(text.length() - 1) == '?' ? " " : ". ");
      }
      text.append(clause);
    }
    return text.toString();
  }

  public static String orUnknown(@Nullable Object fact) {
    return fact == null ? UNKNOWN : fact.toString();
  }
}
