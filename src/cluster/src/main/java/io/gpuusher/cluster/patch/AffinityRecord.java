package io.gpuusher.cluster.patch;

import io.gpuusher.cluster.decode.ConstraintsDecoder;
import io.gpuusher.format.json.Json;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ContainerNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Records which requirements of a required node affinity the webhook added, so that {@code usher
 * reschedule} can take them out again. The author's own requirements may look just the same, so the
 * pod, or the workload whose template was changed, has a hash of each added one in an annotation.
 */
public final class AffinityRecord {
  public static final String ANNOTATION = "status.gpu-usher.io/added-affinity";

  private static final List<String> PATH =
      List.of("spec", "affinity", "nodeAffinity", ConstraintsDecoder.REQUIRED, "nodeSelectorTerms");
  static final String TERMS = "/" + String.join("/", PATH);

  /**
   * The record is omitted if the annotations are already longer than this, because it could take
   * them past the API server's limit of 256 KiB.
   */
  private static final int MAX_ANNOTATION_CHARACTERS = 60_000;

  private AffinityRecord() {}

  /** Adds the record of what {@code patch} does to the pod's affinity. */
  static void write(JsonNode pod, PatchWriter patch) {
    write(pod, addedBy(patch.operations(), pod), hasAffinity(pod), patch);
  }

  /**
   * Adds these hashes to the record on {@code holder}. If its author wrote an affinity, an empty
   * record is written too: it says that the author wrote all of it, which a missing record leaves
   * open.
   */
  static void write(JsonNode holder, Set<String> added, boolean hasOwnAffinity, PatchWriter patch) {
    Optional<Set<String>> earlier = recorded(holder);
    boolean changed = !added.isEmpty() || (earlier.isEmpty() && hasOwnAffinity);
    if (changed && annotationCharacters(holder) <= MAX_ANNOTATION_CHARACTERS) {
      Set<String> all = new TreeSet<>(added);
      earlier.ifPresent(all::addAll);
      all.remove("");
      patch.set(
          "/metadata/annotations", ANNOTATION, Json.array().stringNode(String.join(",", all)));
    }
  }

  /** Returns the hashes of the requirements that a JSON Patch adds to a pod or a template. */
  static Set<String> addedBy(ArrayNode operations, JsonNode pod) {
    Set<String> added = new TreeSet<>();
    for (JsonNode operation : operations) {
      if (operation.path("path").asString().startsWith(TERMS)) {
        operation.path("value").findParents("operator").forEach(it -> added.add(hash("", it)));
      }
    }
    requirements(pod).forEach(own -> added.remove(hash("", own)));
    return added;
  }

  /** Whether a pod, or a pod template, has any required node affinity. */
  public static boolean hasAffinity(JsonNode pod) {
    return !pod.at(TERMS).isEmpty();
  }

  /**
   * Returns the pod without the requirements that {@code holder} records, or empty if there is no
   * record.
   */
  public static Optional<JsonNode> removeRecorded(JsonNode holder, JsonNode pod) {
    return recorded(holder).map(added -> remove(pod, it -> added.contains(hash("", it))));
  }

  /** Returns {@code pod} itself if no requirement is {@code unwanted}, and else a changed copy. */
  public static JsonNode remove(JsonNode pod, Predicate<JsonNode> unwanted) {
    if (requirements(pod).noneMatch(unwanted)) {
      return pod;
    }
    JsonNode copy = pod.deepCopy();
    ArrayNode terms = copy.withArray(TERMS);
    for (JsonNode term : terms) {
      term.forEach(list -> removeIf(list, unwanted));
      removeIf(term, JsonNode::isEmpty);
    }
    // The webhook repeats a term for each alternative that it adds, and those copies are now equal.
    Set<JsonNode> seen = new HashSet<>();
    terms.removeIf(term -> term.isEmpty() || !seen.add(term));
    for (int depth = PATH.size() - 1; depth > 0; depth--) {
      ObjectNode parent = copy.withObject("/" + String.join("/", PATH.subList(0, depth)));
      if (parent.path(PATH.get(depth)).isEmpty()) {
        parent.remove(PATH.get(depth));
      }
    }
    return copy;
  }

  /** The expressions and fields of all terms of the pod's required node affinity. */
  public static Stream<JsonNode> requirements(JsonNode pod) {
    return pod.at(TERMS)
        .valueStream()
        .flatMap(JsonNode::valueStream)
        .flatMap(JsonNode::valueStream);
  }

  /**
   * Hashes one requirement. Records in running clusters depend on this formula, so it must not
   * change.
   *
   * @param templatePath distinguishes the pod templates of an object that has several
   */
  public static String hash(String templatePath, JsonNode requirement) {
    return Integer.toHexString(
        (templatePath
                + requirement.path("key")
                + requirement.path("operator")
                + requirement.path("values"))
            .hashCode());
  }

  static Optional<Set<String>> recorded(JsonNode holder) {
    return holder
        .at("/metadata/annotations")
        .path(ANNOTATION)
        .stringValueOpt()
        .map(text -> new HashSet<>(List.of(text.split(",", -1))));
  }

  private static long annotationCharacters(JsonNode holder) {
    return holder
        .at("/metadata/annotations")
        .propertyStream()
        .mapToLong(it -> it.getKey().length() + it.getValue().asString("").length())
        .sum();
  }

  private static void removeIf(JsonNode parent, Predicate<JsonNode> unwanted) {
    if (parent instanceof ContainerNode<?> container) {
      container.removeIf(unwanted);
    }
  }
}
