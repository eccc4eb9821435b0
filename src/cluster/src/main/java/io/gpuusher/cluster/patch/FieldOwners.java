package io.gpuusher.cluster.patch;

import java.util.Collection;
import java.util.Optional;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/**
 * Takes a list that the webhook has changed out of the {@code managedFields} of the client that
 * wrote it. {@link TemplatePatch} uses this for a template's tolerations and node affinity.
 *
 * <p>Both lists are atomic, so the client would own the whole list with the webhook's additions. A
 * later server-side apply of the same manifest has another manager and another value, and would be
 * refused as a conflict. A list that nobody owns conflicts with nothing.
 */
final class FieldOwners {
  private static final String MANAGERS = "/metadata/managedFields";

  private FieldOwners() {}

  /**
   * Adds the operations that disown the fields at these paths. A server-side applier keeps its
   * fields, because the API server needs them to remove what a later manifest omits.
   */
  static void disown(JsonNode workload, Collection<String> paths, PatchWriter patch) {
    JsonNode managers = workload.at(MANAGERS);
    for (int at = 0; at < managers.size(); at++) {
      JsonNode manager = managers.path(at);
      if (manager.path("operation").asString("").equals("Update")) {
        JsonPointer root = JsonPointer.compile(MANAGERS + "/" + at + "/fieldsV1");
        paths.stream()
            .flatMap(
                path ->
                    ownedField(manager.path("fieldsV1"), root, workload, JsonPointer.compile(path))
                        .stream())
            .distinct()
            .forEach(
                field -> patch.remove(field.head().toString(), field.last().getMatchingProperty()));
      }
    }
  }

  /**
   * Follows {@code path} through a set of owned fields, and returns the entry that owns it. That is
   * the first entry without children, since it stands for an atomic value with all that it holds.
   */
  private static Optional<JsonPointer> ownedField(
      JsonNode owned, JsonPointer where, JsonNode value, JsonPointer path) {
    if (path.matches()) {
      return Optional.empty();
    }
    JsonNode child =
        value.isArray()
            ? value.path(path.getMatchingIndex())
            : value.path(path.getMatchingProperty());
    Optional<String> key =
        value.isArray()
            ? owned.propertyNames().stream().filter(it -> isKeyOf(it, child)).findFirst()
            : Optional.of("f:" + path.getMatchingProperty()).filter(owned::has);
    return key.flatMap(
        name ->
            owned.path(name).isEmpty()
                ? Optional.of(where.appendProperty(name))
                : ownedField(owned.path(name), where.appendProperty(name), child, path.tail()));
  }

  /** The templates of every supported kind are in lists that are atomic or keyed by name. */
  private static boolean isKeyOf(String key, JsonNode item) {
    return key.equals("k:{\"name\":" + item.path("name") + "}");
  }
}
