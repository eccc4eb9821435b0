package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.format.json.Json;
import java.util.ArrayDeque;
import java.util.List;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.TokenStreamContext;

/**
 * Picks the installs out of a config's {@code history}, which is streamed: it may be any length.
 */
final class ImageHistory {
  static final int MAX_CHARS = 48 << 10;

  private ImageHistory() {}

  /**
   * The newest that fit, with no gap: a line that is left out may have undone those before it.
   *
   * @param config well-formed JSON
   */
  static List<String> installs(byte[] config) {
    var kept = new ArrayDeque<String>();
    int chars = 0;
    try (JsonParser parser = Json.MAPPER.createParser(config)) {
      while (parser.nextToken() != null) {
        if (isCreatedBy(parser) && ImageConfig.isInstall(parser.getString())) {
          kept.add(parser.getString());
          chars += kept.getLast().length();
          while (chars > MAX_CHARS) {
            chars -= kept.remove().length();
          }
        }
      }
    }
    return List.copyOf(kept);
  }

  private static boolean isCreatedBy(JsonParser parser) {
    TokenStreamContext entry = parser.streamReadContext();
    return parser.hasToken(JsonToken.VALUE_STRING)
        && entry.getNestingDepth() == 3
        && "created_by".equals(entry.currentName())
        && "history".equals(entry.getParent().getParent().currentName());
  }
}
