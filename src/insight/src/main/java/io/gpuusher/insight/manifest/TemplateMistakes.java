package io.gpuusher.insight.manifest;

import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.needs.StrayNeeds;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Finds likely oversights in a template that deserve a warning but no error, such as a need
 * annotated on the workload instead of its pods. {@link GpuRequests} finds the mistakes that are
 * errors.
 */
record TemplateMistakes(SavedObject object, Template template) {
  /** The fields under which Kubernetes accepts only strings. */
  private static final Set<String> TEXT_ONLY =
      Set.of("annotations", "labels", "nodeSelector", "command", "args", "env", "values");

  /**
   * Returns warnings about needs that are written where they have no effect, such as in the
   * workload's own annotations.
   */
  List<String> strayNeeds(Pod pod) {
    return StrayNeeds.of(
        pod,
        template.metadata().stream()
            .flatMap(it -> it.get("annotations").field().keys().stream())
            .toList(),
        object.kind(),
        object.metadata().get("annotations").field().keys());
  }

  /**
   * Returns a note for each unquoted number or boolean in a field that must be a string. Usher
   * reads such a value as written, but the API server would reject it.
   */
  List<String> unquotedText() {
    List<String> notes = new ArrayList<>();
    template.metadata().forEach(metadata -> findUnquoted(metadata, "", notes));
    if (template.isInFile()) {
      findUnquoted(template.origin().get("spec"), "", notes);
    }
    return notes;
  }

  private static void findUnquoted(LocatedValue place, String under, List<String> notes) {
    JsonNode node = place.node();
    if (node.isObject()) {
      place.field().keys().stream()
          .filter(key -> !key.equals("valueFrom"))
          .forEach(
              key ->
                  findUnquoted(
                      place.get(key),
                      under.isEmpty() && TEXT_ONLY.contains(key) ? key : under,
                      notes));
    } else if (node.isArray()) {
      place.items().forEach(item -> findUnquoted(item, under, notes));
    } else if (!under.isEmpty() && (node.isNumber() || node.isBoolean())) {
      notes.add(
          "%swrite %s in quotes: Kubernetes takes only text in %s"
              .formatted(place.linePrefix(), Text.quote(place.field().text()), under));
    }
  }

  /**
   * Returns a note if the template requests a resource that looks like a GPU but is not listed in
   * the setting {@code resources}.
   */
  Optional<String> whyNoGpus(GpuResources resources) {

    String lead = template.origin().linePrefix() + object.kind() + " " + object.name();

    return containers()
        .flatMap(list -> list.findValues("resources").stream())
        .flatMap(TemplateMistakes::keys)
        .filter(key -> Text.fold(key).contains("gpu") && !resources.includes(key))
        .findFirst()
        .map(key -> lead + " asks for " + Text.quote(key) + ", which the setting resources lacks");
  }

  /** Returns Usher's annotations on the template, by key. */
  Map<String, LocatedValue> annotations() {
    Map<String, LocatedValue> places = new LinkedHashMap<>();
    for (LocatedValue metadata : template.metadata()) {
      LocatedValue annotations = metadata.get("annotations");
      ours(annotations).forEach(key -> places.put(key, annotations.get(key)));
    }
    return places;
  }

  /**
   * Returns whether the template has a DRA claim, or names a GPU resource anywhere in its
   * containers, even in the wrong place.
   */
  boolean mentions(GpuResources resources) {
    return !template.pod().node().path("spec").path("resourceClaims").isEmpty()
        || containers().flatMap(TemplateMistakes::keys).anyMatch(resources::includes);
  }

  private Stream<JsonNode> containers() {
    return Stream.of("initContainers", "containers").map(template.pod().node().path("spec")::path);
  }

  static Stream<String> keys(JsonNode node) {
    return Stream.concat(
        node.propertyNames().stream(), node.valueStream().flatMap(TemplateMistakes::keys));
  }

  private static Stream<String> ours(LocatedValue annotations) {
    return annotations.field().keys().stream().filter(Declaration::isOurs);
  }
}
