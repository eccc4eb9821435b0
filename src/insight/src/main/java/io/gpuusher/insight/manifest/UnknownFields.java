package io.gpuusher.insight.manifest;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Finds the fields of a workload that Kubernetes does not have, for {@link Manifest}. Usher reads
 * only the fields that it knows, so without this check a pod with {@code nodeselector} would be
 * judged as if it could run anywhere.
 *
 * <p>A misspelt or wrongly indented field that changes where a pod runs is an error, as it is for
 * {@code kubectl apply}. Any other unknown field gets only a note, because it changes no verdict
 * and may belong to a later Kubernetes or to a custom resource.
 */
final class UnknownFields {
  /** The fields of each type. A field maps to its own type, or to empty text if it is unchecked. */
  private static final Map<String, Map<String, String>> TYPES = readTypes();

  /** The fields that decide nothing unless they stand in the pod's spec. */
  private static final Set<String> SCHEDULING =
      Set.of(
          "affinity",
          "nodeName",
          "nodeSelector",
          "resourceClaims",
          "runtimeClassName",
          "schedulerName",
          "tolerations",
          "topologySpreadConstraints");

  /** The other fields of workloads, pods and containers that a verdict depends on. */
  private static final Set<String> READ =
      Set.of(
          "annotations",
          "args",
          "command",
          "completions",
          "env",
          "envFrom",
          "image",
          "initContainers",
          "labels",
          "metadata",
          "namespace",
          "parallelism",
          "replicas",
          "resources",
          "volumeMounts",
          "volumes");

  private static final Set<String> BUILT_IN_GROUPS = Set.of("", "apps", "batch");

  private final List<String> notes = new ArrayList<>();

  /** False for a custom resource's own spec, which may have any field beside those of a pod. */
  private final boolean hasKubernetesType;

  private UnknownFields(boolean hasKubernetesType) {
    this.hasKubernetesType = hasKubernetesType;
  }

  /** Returns the notes for a template. Throws {@link BadInput}, with the line, for an error. */
  static List<String> check(SavedObject object, Template template) {
    String version = object.field().get("apiVersion").text();
    String group = version.substring(0, Math.max(0, version.indexOf('/')));
    LocatedValue origin = template.origin();
    if (BUILT_IN_GROUPS.contains(group)
        && TYPES.getOrDefault(object.kind(), Map.of()).containsKey("kind")) {
      return new UnknownFields(true).check(object.place(), object.kind(), false);
    }
    if (!template.isInFile()) {
      return new UnknownFields(false).check(origin, "PodSpec", false);
    }
    return origin.equals(object.place())
        ? new UnknownFields(false).check(origin.get("spec"), "PodSpec", false)
        : new UnknownFields(true).check(origin, "Pod", false);
  }

  /**
   * Checks an object, or each object of a list, and returns all notes so far. Every field of a
   * {@code decisive} object can change the verdict.
   */
  private List<String> check(LocatedValue value, String type, boolean decisive) {
    for (LocatedValue object : value.node().isArray() ? value.items() : List.of(value)) {
      for (String key : object.node().propertyNames()) {
        String inner = fieldsOf(type).get(key);
        if (inner == null) {
          unknown(object.get(key), key, type, decisive);
        } else if (!inner.isEmpty()) {
          check(
              object.get(key),
              inner,
              decisive || SCHEDULING.contains(key) || key.equals("resources") || key.equals("env"));
        }
      }
    }
    return notes;
  }

  private void unknown(LocatedValue place, String key, String type, boolean decisive) {
    List<String> near =
        fieldsOf(type).keySet().stream().filter(it -> Spelling.isNear(key, it)).toList();
    String problem = "Kubernetes has no such field" + Spelling.hint(key, near);
    boolean misspelt =
        near.stream().anyMatch(it -> decisive || SCHEDULING.contains(it) || READ.contains(it));
    Optional<String> home = homeOf(key);
    if (hasKubernetesType && (misspelt || home.isPresent())) {
      throw place
          .field()
          .bad(
              home.map(it -> "this field belongs " + it + "; check the indentation")
                  .orElse(problem));
    }
    if (hasKubernetesType || near.stream().anyMatch(SCHEDULING::contains)) {
      notes.add(place.linePrefix() + Text.quote(key) + " is ignored: " + problem);
    }
  }

  /** Says where a field belongs that decides a verdict, if this is the name of one. */
  private static Optional<String> homeOf(String key) {
    if (SCHEDULING.contains(key)) {
      return Optional.of("in the pod's spec, beside containers");
    }
    if (fieldsOf("Affinity").containsKey(key)) {
      return Optional.of("under affinity");
    }
    if (fieldsOf("NodeAffinity").containsKey(key)) {
      return Optional.of("under nodeAffinity, podAffinity or podAntiAffinity");
    }
    return Optional.of("under metadata").filter(it -> key.equals("annotations"));
  }

  private static Map<String, String> fieldsOf(String type) {
    return requireNonNull(TYPES.get(type), type);
  }

  private static Map<String, Map<String, String>> readTypes() {
    Map<String, Map<String, String>> types = new HashMap<>();
    for (List<String> row : DataFile.rows(UnknownFields.class, "kubernetes-fields.txt")) {
      Map<String, String> fields = types.computeIfAbsent(row.get(0), type -> new TreeMap<>());
      for (String field : DataFile.words(row.get(1))) {
        String[] nameAndType = field.split(":", 2);
        fields.put(nameAndType[0], nameAndType.length > 1 ? nameAndType[1] : "");
      }
    }
    return types;
  }
}
