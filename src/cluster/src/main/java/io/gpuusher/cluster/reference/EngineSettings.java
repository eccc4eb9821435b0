package io.gpuusher.cluster.reference;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.yaml.Documents;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * Spells an engine's settings, given as YAML, as the command-line arguments that they stand for.
 */
final class EngineSettings {
  private EngineSettings() {}

  /** Empty for text that is no map of settings, as with a mistake in the YAML. */
  static Optional<List<String>> ofYaml(String text) {
    return parse(text).map(EngineSettings::arguments);
  }

  static Optional<JsonNode> parse(String text) {
    try {
      return Documents.parse(text).stream()
          .findFirst()
          .map(it -> it.root().node())
          .filter(JsonNode::isObject);
    } catch (BadInput e) {
      return Optional.empty();
    }
  }

  /** vLLM passes on a true value as a bare flag, and leaves out a false one. */
  static List<String> arguments(JsonNode settings) {
    List<String> arguments = new ArrayList<>();
    for (Map.Entry<String, JsonNode> setting : settings.properties()) {
      JsonNode value = setting.getValue();
      if (!value.isNull() && (!value.isBoolean() || value.booleanValue())) {
        arguments.add(
            "--"
                + setting.getKey()
                + "="
                + (value.isValueNode() ? value.asString() : value.toString()));
      }
    }
    return arguments;
  }
}
