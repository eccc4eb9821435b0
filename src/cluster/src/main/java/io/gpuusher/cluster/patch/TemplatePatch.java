package io.gpuusher.cluster.patch;

import io.gpuusher.cluster.workload.PodSet;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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

  private TemplatePatch() {}

  /** Returns the patch for a new workload, with an {@link AffinityRecord} of what it adds. */
  public static ArrayNode ofNew(Field workload, Map<PodSet, Mutation> mutations) {
    ArrayNode operations = Json.array();
    Set<String> added = new TreeSet<>();
    mutations.forEach(
        (set, mutation) -> {
          ArrayNode ofPod = PodPatch.of(set.template().node(), mutation);
          added.addAll(AffinityRecord.addedBy(ofPod, set.template().node()));
          mutation.scheduling().tolerations().stream()
              .map(PodPatch::toleration)
              .forEach(toleration -> added.add(hash(toleration)));
          for (JsonNode operation : ofPod) {
            String path = operation.path("path").asString();
            if (path.startsWith("/spec/")) {
              operations.add(((ObjectNode) operation).put("path", pathOf(set, workload) + path));
            }
          }
        });
    var record = new PatchWriter(workload.node());
    boolean hasAffinity =
        mutations.keySet().stream()
            .anyMatch(it -> AffinityRecord.hasAffinity(it.template().node()));
    AffinityRecord.write(workload.node(), added, hasAffinity, record);
    return record.operations().addAll(operations);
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
