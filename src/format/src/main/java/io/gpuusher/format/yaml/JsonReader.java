package io.gpuusher.format.yaml;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import java.io.Reader;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Reads a sequence of JSON values into a {@link TreeBuilder}. JSON is not left to the YAML parser,
 * which rejects indentation by tabs and very long keys.
 */
final class JsonReader {
  /**
   * This parser has no depth limit, because {@link TreeBuilder} applies one and reports the line.
   */
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder().maxNestingDepth(Integer.MAX_VALUE).build())
          .build();

  /**
   * An error within this distance of the sample's end may only be a token that the sample cuts off.
   */
  private static final int TOKEN_CHARS = 100;

  private JsonReader() {}

  static @Nullable BadInput mistakeIn(String start, boolean cut) {
    try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), start)) {
      while (parser.nextToken() != null) {
        parser.skipChildren();
      }
      return null;
    } catch (JacksonException e) {
      return cut
              && (e.getLocation() == null
                  || e.getLocation().getCharOffset() > start.length() - TOKEN_CHARS)
          ? null
          : Json.invalid(e);
    }
  }

  static void read(Reader text, TreeBuilder tree) {
    try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), text)) {
      while (parser.nextToken() != null) {
        tree.finish(value(parser, tree, "", 0));
      }
    } catch (JacksonException e) {
      throw Json.invalid(e);
    }
  }

  private static JsonNode value(JsonParser parser, TreeBuilder tree, String under, int depth) {
    if (parser.isExpectedStartObjectToken()) {
      ObjectNode object = tree.object(depth, line(parser));
      for (String key = parser.nextName(); key != null; key = parser.nextName()) {
        int line = line(parser);
        parser.nextToken();
        tree.put(object, key, value(parser, tree, key, depth + 1), line);
      }
      return object;
    }
    if (parser.isExpectedStartArrayToken()) {
      ArrayNode array = tree.array(under, depth, line(parser));
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        int line = line(parser);
        tree.add(array, value(parser, tree, "", depth + 1), line);
      }
      return array;
    }
    return parser.hasToken(JsonToken.VALUE_STRING)
        ? new StringNode(parser.getString())
        : Scalars.unquoted(parser.getString());
  }

  private static int line(JsonParser parser) {
    return parser.currentTokenLocation().getLineNr();
  }
}
