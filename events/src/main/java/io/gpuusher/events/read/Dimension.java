package io.gpuusher.events.read;

import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A property by which a usage report groups GPU time, such as the namespace or a label.
 *
 * @param name the name as it is spelled in {@code --by}, the CSV and the JSON
 */
public record Dimension(String name) {
  public static final List<Dimension> DEFAULT =
      Stream.of("namespace", "model", "resource", "sharing").map(Dimension::new).toList();

  private static final String LABEL = "label:";
  private static final List<String> NAMES =
      List.of("namespace", "workload", "model", "resource", "sharing", "node", LABEL + "KEY");

  /**
   * Parses one value of {@code --by}.
   *
   * @throws IllegalArgumentException if the name is unknown; the message lists the accepted names
   */
  public static Dimension parse(String text) {
    String word = Text.fold(text);
    if (word.startsWith(LABEL) && word.length() > LABEL.length()) {
      return new Dimension(LABEL + text.substring(text.indexOf(':') + 1).strip());
    }
    if (!NAMES.contains(word)) {
      throw new IllegalArgumentException(
          "expected one of " + String.join(", ", NAMES) + Spelling.hint(text, NAMES));
    }
    return new Dimension(word);
  }

  /** Returns the label's key, or empty if this dimension is not a label. */
  Optional<String> labelKey() {
    return name.startsWith(LABEL) ? Optional.of(name.substring(LABEL.length())) : Optional.empty();
  }

  /**
   * Returns this dimension's value in a pod event's data. The value of a missing label is empty.
   */
  String valueOf(JsonNode pod, GpuKind kind) {
    return switch (name) {
      case "namespace" -> pod.path("pod").path("namespace").asString("");
      case "workload" -> workloadOf(pod);
      case "model" -> kind.model();
      case "resource" -> kind.resource();
      case "sharing" -> kind.sharing();
      case "node" -> pod.path("node").asString("");
      default -> pod.path("labels").path(labelKey().orElseThrow()).asString("");
    };
  }

  private static String workloadOf(JsonNode pod) {
    JsonNode workload = pod.path("workload");
    return workload.isObject()
        ? workload.path("kind").asString("") + "/" + workload.path("name").asString("")
        : "Pod/" + pod.path("pod").path("name").asString("");
  }
}
