package io.gpuusher.format.yaml;

import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.json.Lines;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds the JSON trees for {@link YamlReader} and {@link JsonReader}. It records each entry's
 * line, and offers each item of a top-level list to the caller of {@link Documents#read} as soon as
 * the item is complete.
 */
final class TreeBuilder {
  private static final String ITEMS = "items";

  private static final class Mapping extends ObjectNode implements Lines {
    final Map<Object, Integer> lines = new HashMap<>(4);

    Mapping() {
      super(JsonNodeFactory.instance);
    }

    @Override
    public int lineOf(Object key) {
      return lines.getOrDefault(key, 0);
    }
  }

  private static final class Sequence extends ArrayNode implements Lines {
    final List<Integer> lines = new ArrayList<>();

    Sequence() {
      super(JsonNodeFactory.instance);
    }

    @Override
    public int lineOf(Object index) {
      return lines.get((Integer) index);
    }
  }

  private final BiPredicate<Field, Field> take;
  private final Consumer<Document> each;
  private Map<String, String> repeatedKeys = new LinkedHashMap<>();
  private JsonNode root = NullNode.instance;
  private @Nullable Field items;

  TreeBuilder(BiPredicate<Field, Field> take, Consumer<Document> each) {
    this.take = take;
    this.each = each;
  }

  ObjectNode object(int depth, int line) {
    return begin(new Mapping(), depth, line);
  }

  /**
   * Starts an array. {@code key} is the key that holds the array, which identifies a list's {@code
   * items}.
   */
  ArrayNode array(String key, int depth, int line) {
    ArrayNode array = begin(new Sequence(), depth, line);
    if (depth == 0) {
      items = Field.root(array);
    } else if (depth == 1 && key.equals(ITEMS) && root instanceof ObjectNode list) {
      items = Field.root(list.set(ITEMS, array)).get(ITEMS);
    }
    return array;
  }

  private <T extends JsonNode> T begin(T container, int depth, int line) {
    if (depth > Json.MAX_DEPTH) {
      throw new BadInput("line " + line + ": nested more than " + Json.MAX_DEPTH + " deep");
    }
    root = depth == 0 ? container : root;
    return container;
  }

  void put(ObjectNode object, String key, JsonNode value, int line) {
    object.set(key, value);
    Integer earlier = ((Mapping) object).lines.put(key, line);
    if (earlier != null) {
      repeatedKeys.putIfAbsent(
          key, "line " + line + ": " + Text.quote(key) + " is already on line " + earlier);
    }
  }

  @SuppressWarnings("ReferenceEquality")
  void add(ArrayNode array, JsonNode value, int line) {
    ((Sequence) array).lines.add(line);
    int index = array.add(value).size() - 1;
    if (items != null && items.node() == array && take.test(Field.root(root), items.item(index))) {
      array.setNull(index);
    }
  }

  void finish(JsonNode document) {
    if (!document.isNull()) {
      each.accept(new Document(Field.root(document), repeatedKeys));
    }
    repeatedKeys = new LinkedHashMap<>();
  }
}
