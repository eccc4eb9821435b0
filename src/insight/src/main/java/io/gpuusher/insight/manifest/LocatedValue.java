package io.gpuusher.insight.manifest;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/** A value of a file, with the way to it. Unlike a {@link Field}, it forgives any shape. */
record LocatedValue(int document, Field field) {
  JsonPointer pointer() {
    return field.pointer();
  }

  JsonNode node() {
    return field.node();
  }

  /** Throws {@link BadInput} unless this is an object, or absent. */
  LocatedValue get(String key) {
    return new LocatedValue(document, field.get(key));
  }

  /** Throws {@link BadInput} unless this is a list, or absent. */
  List<LocatedValue> items() {
    return field.map(item -> new LocatedValue(document, item));
  }

  /** The objects and lists right under this. */
  List<LocatedValue> children() {
    Stream<LocatedValue> all =
        node().isObject()
            ? field.keys().stream().map(this::get)
            : node().isArray() ? items().stream() : Stream.empty();
    return all.filter(child -> child.node().isContainer()).toList();
  }

  /** The start of a message about this value. */
  String lead() {
    return field.line() > 0 ? "line " + field.line() + ": " : "";
  }
}
