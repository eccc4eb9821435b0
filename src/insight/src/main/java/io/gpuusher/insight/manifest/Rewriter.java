package io.gpuusher.insight.manifest;

import static java.util.stream.Collectors.joining;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Writes the affinity and tolerations that admission would give to pods into the manifest's own pod
 * templates. The result can be applied to a cluster that has no webhook.
 */
public final class Rewriter {
  private static final List<String> FIELDS = List.of("affinity", "tolerations");

  private Rewriter() {}

  /**
   * Returns the whole manifest, as JSON if the input was JSON and otherwise as YAML. The manifest
   * must come from {@link Manifest#withoutAddedAffinity}. Throws {@link BadInput} for a workload
   * that has no place for an affinity.
   */
  public static String rewrite(Manifest manifest, Function<Workload, ArrayNode> patchOf) {
    List<Edit> edits = new ArrayList<>();
    Map<SavedObject, Set<String>> added = new LinkedHashMap<>();
    for (Workload workload : manifest.workloads()) {
      JsonNode patched = patched(workload.json(), patchOf.apply(workload));
      added
          .computeIfAbsent(workload.object(), object -> new TreeSet<>())
          .addAll(
              new AddedAffinity(workload.object(), workload.template())
                  .hashes(workload.json(), patched));
      ObjectNode fields = changedFields(workload.template().pod().node(), patched);
      if (!fields.isEmpty()) {
        List<Edit> own = workload.template().specLocation().edits(fields);
        if (own.isEmpty()) {
          throw workload
              .template()
              .origin()
              .field()
              .bad("this is not a pod template, so there is no known place for its affinity");
        }
        edits.addAll(own);
      }
    }
    added.forEach(
        (object, hashes) -> record(object, String.join(",", hashes)).ifPresent(edits::add));
    String start = manifest.text().stripLeading();
    return start.startsWith("{") || start.startsWith("[")
        ? asJson(manifest.text(), edits)
        : YamlEditor.edit(manifest.text(), edits);
  }

  private static Optional<Edit> record(SavedObject object, String hashes) {
    LocatedValue annotation = object.metadata().get("annotations").get(AddedAffinity.ANNOTATION);
    return annotation.field().text().equals(hashes)
        ? Optional.empty()
        : Optional.of(
            new Edit(
                annotation.document(),
                annotation.pointer(),
                hashes.isEmpty() ? MissingNode.getInstance() : new StringNode(hashes)));
  }

  private static JsonNode patched(JsonNode pod, ArrayNode patch) {
    JsonNode patched = pod.deepCopy();
    for (JsonNode add : patch) {
      new Edit(0, JsonPointer.compile(add.path("path").asString()), add.path("value"))
          .applyTo(patched);
    }
    return patched;
  }

  private static ObjectNode changedFields(JsonNode pod, JsonNode patched) {
    ObjectNode fields = Json.object();
    for (String field : FIELDS) {
      JsonNode value = patched.path("spec").path(field);
      if (!value.equals(pod.path("spec").path(field))) {
        fields.set(field, value);
      }
    }
    return fields;
  }

  private static String asJson(String text, List<Edit> edits) {
    List<JsonNode> roots =
        Documents.parse(text).stream().map(document -> document.root().node()).toList();
    edits.forEach(edit -> edit.applyTo(roots.get(edit.document())));
    return roots.stream().map(root -> root.toPrettyString() + "\n").collect(joining());
  }
}
