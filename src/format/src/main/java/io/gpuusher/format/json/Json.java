package io.gpuusher.format.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.core.text.Text;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.InputStreamReader;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** The project's shared JSON mapper, and the methods that parse JSON within limits. */
public final class Json {
  /**
   * The deepest nesting that is read. Kubernetes objects nest about 20 levels deep, and their
   * managed fields add about as many.
   */
  public static final int MAX_DEPTH = 200;

  public static final JsonMapper MAPPER =
      new JsonMapper(
          JsonFactory.builder()
              .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
              .streamReadConstraints(
                  StreamReadConstraints.builder()
                      .maxNestingDepth(MAX_DEPTH)
                      .maxStringLength(4 << 20)
                      .maxNumberLength(100)
                      .build())
              .build());

  /**
   * The mapper for objects that the API server has stored. It has no limits, because the API server
   * has bounded each object and one refusal would fail a whole list. Keys are not cached, because
   * any user can invent long keys in managed fields.
   */
  private static final JsonMapper STORED =
      new JsonMapper(
          JsonFactory.builder()
              .disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
              .streamReadConstraints(
                  StreamReadConstraints.builder()
                      .maxNestingDepth(Integer.MAX_VALUE)
                      .maxStringLength(Integer.MAX_VALUE)
                      .maxNameLength(Integer.MAX_VALUE)
                      .maxNumberLength(Integer.MAX_VALUE)
                      .build())
              .build());

  private Json() {}

  public static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }

  public static ArrayNode array() {
    return JsonNodeFactory.instance.arrayNode();
  }

  /**
   * Parses exactly one JSON value, and keeps only {@code fields}. Throws {@link BadInput} if the
   * JSON is invalid or exceeds a limit.
   */
  public static Field read(byte[] bytes, Fields fields) {
    try (JsonParser parser = MAPPER.createParser(bytes)) {
      if (parser.nextToken() == null) {
        throw new BadInput("the body is empty; expected JSON");
      }
      JsonNode value = fields.read(parser);
      if (parser.nextToken() != null) {
        throw new BadInput("invalid JSON: more follows the first value");
      }
      return Field.root(value);
    } catch (JacksonException e) {
      throw invalid(e);
    }
  }

  public static Field read(String text) {
    return read(text.getBytes(UTF_8), Fields.ALL);
  }

  /**
   * Parses a response of the API server. See {@link Fields#readStored} for why the usual limits do
   * not apply.
   */
  public static Field readStored(byte[] bytes, Fields fields) {
    try (JsonParser parser = storedParser(new ByteArrayInputStream(bytes))) {
      if (parser.nextToken() == null) {
        throw new BadInput("the answer is empty; expected JSON");
      }
      return Field.root(fields.readStored(parser));
    } catch (JacksonException e) {
      throw invalid(e);
    }
  }

  public static Field readStored(String text) {
    return readStored(text.getBytes(UTF_8), Fields.ALL);
  }

  /**
   * Returns a parser for use with {@link Fields#readStored}. Closing the parser closes the stream.
   */
  public static JsonParser storedParser(InputStream in) {
    return STORED.createParser(new InputStreamReader(in, UTF_8));
  }

  public static BadInput invalid(JacksonException e) {
    TokenStreamLocation at = e.getLocation();
    String place =
        at == null || at.getLineNr() < 1
            ? ""
            : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
    String cause =
        String.valueOf(e.getOriginalMessage())
            .replaceFirst("(?s) \\((?:start marker|for \\w+ starting) at .*", "");
    return new BadInput("invalid JSON" + place + ": " + Text.plain(cause, 200));
  }
}
