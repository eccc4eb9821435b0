package io.gpuusher.cluster.patch;

import io.gpuusher.format.json.Json;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/**
 * Collects the operations of a JSON Patch. An {@code add} fails if its parent is missing, so this
 * class first adds any parent that the original object lacks.
 */
final class PatchWriter {
  private final JsonNode original;
  private final ArrayNode operations = Json.array();
  private final Set<String> created = new HashSet<>();

  PatchWriter(JsonNode original) {
    this.original = original;
  }

  ArrayNode operations() {
    return operations;
  }

  /** Sets a key of the object at {@code parent}. */
  void set(String parent, String key, JsonNode value) {
    ensure(parent, Json.object());
    add(pointer(parent, key), value);
  }

  /** Appends to the array at {@code path}. */
  void append(String path, List<? extends JsonNode> values) {
    if (values.isEmpty()) {
      return;
    }
    if (exists(path)) {
      values.forEach(value -> add(path + "/-", value));
    } else {
      ensure(path, Json.array().addAll(values));
    }
  }

  void remove(String parent, String key) {
    operations.addObject().put("op", "remove").put("path", pointer(parent, key));
  }

  /** Sets the value at {@code path}, whether or not the object has one there. */
  void replace(String path, JsonNode value) {
    ensure(path.substring(0, path.lastIndexOf('/')), Json.object());
    add(path, value);
  }

  private static String pointer(String parent, String key) {
    return parent + "/" + key.replace("~", "~0").replace("/", "~1");
  }

  private void ensure(String path, JsonNode value) {
    if (!exists(path)) {
      ensure(path.substring(0, path.lastIndexOf('/')), Json.object());
      add(path, value);
      created.add(path);
    }
  }

  private boolean exists(String path) {
    return created.contains(path) || original.at(path).isContainer();
  }

  private void add(String path, JsonNode value) {
    operations.addObject().put("op", "add").put("path", path).set("value", value);
  }
}
