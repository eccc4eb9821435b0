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

/** The parts of an object that we read. The parser skips the rest without building it. */
public final class Fields {
  /** Keeps everything. */
  public static final Fields ALL = new Fields(Map.of());

  /** A value takes up to 30 times its text's size in memory, so a limit on bytes is not enough. */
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

  /** These keys of an object, or of each object in an array, with all that is under them. */
  public static Fields of(String... keys) {
    return new Fields(Arrays.stream(keys).collect(Collectors.toMap(key -> key, key -> ALL)));
  }

  /** Also {@code key}, with only {@code under} of what is under it. */
  public Fields and(String key, Fields under) {
    Map<String, Fields> more = new HashMap<>(children);
    more.put(key, under);
    return new Fields(more);
  }

  /** All that either keeps. */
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
   * {@link BadInput} when too much would be kept.
   */
  public JsonNode read(JsonParser parser) {
    return read(parser, new Budget(false));
  }

  /**
   * For what the API server has stored, which is bounded already: one refusal would fail a whole
   * list. What lies deeper than {@link Json#MAX_DEPTH} reads as null.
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
        // The parser of stored objects makes each name anew, and the fleet keeps those of labels.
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
