package io.gpuusher.cluster.patch;

import io.gpuusher.cluster.workload.PodSet;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.admission.SchedulingChanges;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes the JSON Patches for the pod templates of a workload that Kueue manages. A new workload
 * gets its node affinity and tolerations there, because Kueue chooses a flavor before any pod
 * exists.
 *
 * <p>Applying the manifest again replaces both lists with the author's, which the API server or
 * Kueue then rejects as a change to an immutable field. So an update gets the stored lists back.
 * They are copied and never planned again, since nodes and flavors may have changed meanwhile.
 */
public final class TemplatePatch {
  private static final String TOLERATIONS = "/spec/tolerations";

  /**
   * The sizes of the lists that a template's author wrote and that the webhook extends. Any other
   * list counts as 0.
   */
  private record OwnLists(long tolerations, long requirements) {
    static OwnLists of(JsonNode template, Mutation mutation) {
      SchedulingChanges changes = mutation.scheduling();
      return new OwnLists(
          changes.tolerations().isEmpty() ? 0 : template.at(TOLERATIONS).size(),
          changes.affinity().required().isEmpty()
              ? 0
              : AffinityRecord.requirements(template).count());
    }

    Stream<String> paths() {
      return Stream.concat(
          Stream.of(TOLERATIONS).filter(path -> tolerations > 0),
          Stream.of(AffinityRecord.TERMS).filter(path -> requirements > 0));
    }

    /**
     * Writes the sizes into an annotation. With them, the chart's admission policy does without a
     * replica what {@link TemplatePatch#ofUpdate} does. CEL cannot compute the record's hashes.
     */
    void record(PatchWriter patch) {
      if (tolerations + requirements > 0) {
        patch.set(
            "/metadata/annotations",
            "status.gpu-usher.io/own-list-sizes",
            Json.array().stringNode(tolerations + "," + requirements));
      }
    }
  }

  private TemplatePatch() {}

  /** Returns the patch for a new workload, with an {@link AffinityRecord} of what it adds. */
  public static ArrayNode ofNew(Field workload, Map<PodSet, Mutation> mutations) {
    ArrayNode operations = Json.array();
    Set<String> added = new TreeSet<>();
    var metadata = new PatchWriter(workload.node());
    List<String> extended = new ArrayList<>();
    mutations.forEach(
        (set, mutation) -> {
          JsonNode template = set.template().node();
          ArrayNode ofPod = PodPatch.of(template, mutation);
          added.addAll(AffinityRecord.addedBy(ofPod, template));
          mutation.scheduling().tolerations().stream()
              .map(PodPatch::toleration)
              .forEach(toleration -> added.add(hash(toleration)));
          for (JsonNode operation : ofPod) {
            String path = operation.path("path").asString();
            if (path.startsWith("/spec/")) {
              operations.add(((ObjectNode) operation).put("path", pathOf(set, workload) + path));
            }
          }
          OwnLists own = OwnLists.of(template, mutation);
          own.paths().forEach(path -> extended.add(pathOf(set, workload) + path));
          // In a second review of one request, the lists already hold what the first one added.
          if (set.name().isEmpty() && AffinityRecord.recorded(workload.node()).isEmpty()) {
            own.record(metadata);
          }
        });
    boolean hasAffinity =
        mutations.keySet().stream()
            .anyMatch(it -> AffinityRecord.hasAffinity(it.template().node()));
    AffinityRecord.write(workload.node(), added, hasAffinity, metadata);
    FieldOwners.disown(workload.node(), extended, metadata);
    return metadata.operations().addAll(operations);
  }

  /** Returns the patch that puts back what an update would take out of the workload's templates. */
  public static ArrayNode ofUpdate(String kind, Field workload, Field stored) {
    var patch = new PatchWriter(workload.node());
    Optional<Set<String>> record = AffinityRecord.recorded(stored.node());
    Optional<Set<String>> newRecord = AffinityRecord.recorded(workload.node());
    if (newRecord.isPresent() && !newRecord.equals(record)) {
      // Whoever changes the record, as usher reschedule does, means to take the additions out.
      return patch.operations();
    }
    // Releases up to 0.2.0 kept no record. But the template of a running Job cannot change at all,
    // so putting back whatever is missing from it undoes no valid update.
    boolean immutable = kind.equals("Job") && !stored.get("spec").get("suspend").bool(false);
    if (record.isEmpty() && !immutable) {
      return patch.operations();
    }
    Predicate<String> isOurs = hash -> record.map(it -> it.contains(hash)).orElse(true);
    List<PodSet> storedSets = PodSet.of(kind, stored);
    for (PodSet set : PodSet.of(kind, workload)) {
      storedSets.stream()
          .filter(it -> it.name().equals(set.name()))
          .findFirst()
          .ifPresent(
              it ->
                  restore(
                      pathOf(set, workload),
                      set.template().node(),
                      it.template().node(),
                      isOurs,
                      patch));
    }
    FieldOwners.disown(workload.node(), patch.operations().findValuesAsString("path"), patch);
    if (newRecord.isEmpty() && record.isPresent() && !patch.operations().isEmpty()) {
      // kubectl replace drops the record as well.
      AffinityRecord.write(workload.node(), record.get(), true, patch);
    }
    return patch.operations();
  }

  /** The workload may lie within an AdmissionReview, and a patch's paths start at the workload. */
  private static String pathOf(PodSet set, Field workload) {
    return set.template().pointer().toString().substring(workload.pointer().toString().length());
  }

  private static void restore(
      String path,
      JsonNode template,
      JsonNode stored,
      Predicate<String> isOurs,
      PatchWriter patch) {
    if (lostOnlyOurRequirements(template, stored, isOurs)) {
      patch.replace(path + AffinityRecord.TERMS, stored.at(AffinityRecord.TERMS));
    }
    if (lostOurTolerations(template.at(TOLERATIONS), stored.at(TOLERATIONS), isOurs)) {
      patch.replace(path + TOLERATIONS, stored.at(TOLERATIONS));
    }
  }

  private static boolean lostOnlyOurRequirements(
      JsonNode template, JsonNode stored, Predicate<String> isOurs) {
    Set<JsonNode> had = AffinityRecord.requirements(stored).collect(Collectors.toSet());
    Predicate<JsonNode> ours = it -> had.contains(it) && isOurs.test(AffinityRecord.hash("", it));
    return had.stream().anyMatch(ours)
        && !template.at(AffinityRecord.TERMS).equals(stored.at(AffinityRecord.TERMS))
        && termsWithout(template, ours).equals(termsWithout(stored, ours));
  }

  private static Set<JsonNode> termsWithout(JsonNode template, Predicate<JsonNode> unwanted) {
    return AffinityRecord.remove(template, unwanted)
        .at(AffinityRecord.TERMS)
        .valueStream()
        .filter(term -> !term.isEmpty())
        .collect(Collectors.toSet());
  }

  /**
   * The stored list holds the author's tolerations, then ours, and then those of the flavor. Kueue
   * takes the flavor's out again when it suspends the workload, and that must not be undone.
   */
  private static boolean lostOurTolerations(
      JsonNode tolerations, JsonNode stored, Predicate<String> isOurs) {
    int kept = tolerations.size();
    return kept < stored.size()
        && IntStream.range(0, kept).allMatch(at -> tolerations.get(at).equals(stored.get(at)))
        && isOurs.test(hash(stored.get(kept)));
  }

  private static String hash(JsonNode toleration) {
    return AffinityRecord.hash(
        TOLERATIONS + toleration.path("value") + toleration.path("effect"), toleration);
  }
}
