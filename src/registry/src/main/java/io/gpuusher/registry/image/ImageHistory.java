package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.format.json.Json;
import java.util.ArrayDeque;
import java.util.List;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.TokenStreamContext;

/**
 * Extracts the commands that installed packages from the {@code history} of an image config. The
 * history can be very long, so it is parsed as a stream.
 */
final class ImageHistory {
  static final int MAX_CHARS = 48 << 10;

  private ImageHistory() {}

  /**
   * Returns the latest install commands that fit in {@link #MAX_CHARS}, oldest first. Only the
   * oldest commands are dropped, because a command dropped from the middle might have undone an
   * earlier one.
   *
   * @param config an image config that is already known to be well-formed JSON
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
