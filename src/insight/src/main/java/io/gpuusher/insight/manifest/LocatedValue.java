package io.gpuusher.insight.manifest;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/**
 * A {@link Field} of a manifest together with the index of its document, which is enough to address
 * it in an {@link Edit}. {@link #children} accepts any shape, so {@link Templates} can search
 * objects of unknown kinds.
 */
record LocatedValue(int document, Field field) {
  JsonPointer pointer() {
    return field.pointer();
  }

  JsonNode node() {
    return field.node();
  }

  /**
   * Returns the value of a key. Throws {@link BadInput} unless this value is an object or absent.
   */
  LocatedValue get(String key) {
    return new LocatedValue(document, field.get(key));
  }

  /** Returns the items of a list. Throws {@link BadInput} unless this value is a list or absent. */
  List<LocatedValue> items() {
    return field.map(item -> new LocatedValue(document, item));
  }

  /** Returns the objects and lists directly under this value, and nothing for a scalar. */
  List<LocatedValue> children() {
    Stream<LocatedValue> all =
        node().isObject()
            ? field.keys().stream().map(this::get)
            : node().isArray() ? items().stream() : Stream.empty();
    return all.filter(child -> child.node().isContainer()).toList();
  }

  /**
   * Returns the prefix for a message about this value, such as "line 8: ", or empty text if the
   * line is unknown.
   */
  String linePrefix() {
    return field.line() > 0 ? "line " + field.line() + ": " : "";
  }
}
