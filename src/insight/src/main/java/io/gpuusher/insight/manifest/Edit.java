package io.gpuusher.insight.manifest;

import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/**
 * One change that {@link Rewriter} makes to a manifest, modelled on JSON Patch's {@code add}.
 * Unlike JSON Patch, an edit creates missing parents, and a {@code MissingNode} as its value
 * removes the key.
 *
 * @param document the index of the document in its file
 */
record Edit(int document, JsonPointer path, JsonNode value) {
  static final String APPEND = "-";

  void applyTo(JsonNode root) {
    String last = path.last().getMatchingProperty();
    if (last.equals(APPEND)) {
      root.withArray(path.head()).add(value.deepCopy());
    } else if (value.isMissingNode()) {
      root.withObject(path.head()).remove(last);
    } else {
      root.withObject(path.head()).set(last, value.deepCopy());
    }
  }
}
