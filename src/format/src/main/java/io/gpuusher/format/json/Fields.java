package io.gpuusher.format.json;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Selects the fields of a JSON document to parse. All other fields are skipped without being built,
 * which saves most of the time and memory for large objects such as pods and nodes.
 */
public final class Fields {
  /** Selects every field. */
  public static final Fields ALL = new Fields(Map.of());

  /**
   * The most values that are kept of one document. A parsed value can take 30 times as much memory
   * as its text, so a limit on bytes is not enough.
   */
  private static final int MAX_VALUES = 100_000;

  private static final class Budget {
    final boolean stored;
    int values;

    Budget(boolean stored) {
      this.stored = stored;
      values = stored ? Integer.MAX_VALUE : MAX_VALUES;
    }
  }

  private final Map<String, Fields> children;

  private Fields(Map<String, Fields> children) {
    this.children = children;
  }

  /** Selects these keys, with everything under them, of an object or of each object in an array. */
  public static Fields of(String... keys) {
    return new Fields(Arrays.stream(keys).collect(Collectors.toMap(key -> key, key -> ALL)));
  }

  /**
   * Adds {@code key} to the selection, with only the fields that {@code under} selects below it.
   */
  public Fields and(String key, Fields under) {
    Map<String, Fields> more = new HashMap<>(children);
    more.put(key, under);
    return new Fields(more);
  }

  /** Returns the union of both selections. */
  public Fields plus(Fields other) {
    if (children.isEmpty() || other.children.isEmpty()) {
      return ALL;
    }
    Map<String, Fields> both = new HashMap<>(children);
    other.children.forEach((key, under) -> both.merge(key, under, Fields::plus));
    return new Fields(both);
  }

  /**
   * Reads the value that starts at the parser's current token, and stops on its last token. Throws
   * {@link BadInput} if too many values are selected.
   */
  public JsonNode read(JsonParser parser) {
    return read(parser, new Budget(false));
  }

  /**
   * Reads an object that the API server has stored, with no limit on its values. The API server has
   * already bounded the object's size, and refusing one object would fail a whole list. Values
   * nested deeper than {@link Json#MAX_DEPTH} read as null.
   */
  public JsonNode readStored(JsonParser parser) {
    return read(parser, new Budget(true));
  }

  private JsonNode read(JsonParser parser, Budget budget) {
    if (--budget.values < 0) {
      throw new BadInput("the object has more than " + MAX_VALUES + " values");
    }
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    if (parser.streamReadContext().getNestingDepth() > Json.MAX_DEPTH) {
      parser.skipChildren();
      return nodes.nullNode();
    }
    return switch (parser.currentToken()) {
      case START_OBJECT -> object(parser, budget);
      case START_ARRAY -> array(parser, budget);
      case VALUE_STRING -> nodes.stringNode(parser.getString());
      case VALUE_NUMBER_INT ->
          parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER
              ? nodes.numberNode(parser.getBigIntegerValue())
              : nodes.numberNode(parser.getLongValue());
      case VALUE_NUMBER_FLOAT -> nodes.numberNode(parser.getDecimalValue());
      case VALUE_TRUE, VALUE_FALSE -> nodes.booleanNode(parser.getBooleanValue());
      default -> nodes.nullNode();
    };
  }

  private JsonNode object(JsonParser parser, Budget budget) {
    ObjectNode object = Json.object();
    for (String key = parser.nextName(); key != null; key = parser.nextName()) {
      Fields kept = children.isEmpty() ? this : children.get(key);
      parser.nextToken();
      if (kept == null) {
        parser.skipChildren();
      } else {
        // The parser for stored objects creates a new string for every key. Label keys stay in the
        // fleet and repeat on every node, so they are interned.
        object.set(
            budget.stored && children.isEmpty() ? key.intern() : key, kept.read(parser, budget));
      }
    }
    return object;
  }

  private JsonNode array(JsonParser parser, Budget budget) {
    ArrayNode array = Json.array();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      array.add(read(parser, budget));
    }
    return array;
  }
}
