package io.gpuusher.cluster.patch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.cluster.decode.ConstraintsDecoder;
import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.admission.affinity.TermChanges;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.core.workload.image.CudaVariables;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Spells a mutation as a JSON Patch. Fields that we do not know stay as they are. */
public final class PodPatch {
  private static final String TERMS =
      "/spec/affinity/nodeAffinity/" + ConstraintsDecoder.REQUIRED + "/nodeSelectorTerms";

  private static final String PREFERRED =
      "/spec/affinity/nodeAffinity/" + ConstraintsDecoder.PREFERRED;

  /** What the API server allows an object's annotations in all. */
  private static final int MAX_ANNOTATION_BYTES = 256 << 10;

  private PodPatch() {}

  /** {@code pod} is the pod, or template, that the mutation was decided for. */
  public static ArrayNode of(JsonNode pod, Mutation mutation) {
    PatchWriter patch = new PatchWriter(pod);
    record(pod.path("metadata"), NeedsJson.annotation(mutation.needs()), patch);
    if (!mutation.runtime().runtimeClass().isEmpty()) {
      patch.set("/spec", "runtimeClassName", text(mutation.runtime().runtimeClass()));
      patch.set("/metadata/labels", Mutation.CLASS_ADDED_LABEL, text("added"));
    }
    Set<Container> confined = new LinkedHashSet<>(mutation.runtime().confined());
    for (Container container :
        Stream.concat(confined.stream(), mutation.runtime().driverCapabilities().keySet().stream())
            .distinct()
            .toList()) {
      Map<String, String> values = new TreeMap<>();
      if (confined.contains(container)) {
        values.put(Container.VISIBLE_DEVICES, container.usesGpu() ? "" : "void");
      }
      Optional.ofNullable(mutation.runtime().driverCapabilities().get(container))
          .ifPresent(value -> values.put(CudaVariables.DRIVER_CAPABILITIES, value));
      replace(pod, pathOf(container) + "/env", values, patch);
    }
    Container marked = mutation.scheduling().marked();
    if (marked != null) {
      patch.set(pathOf(marked) + "/resources/limits", Mutation.CLAIMS_MARKER, text("0"));
    }
    patch.append(
        "/spec/tolerations",
        mutation.scheduling().tolerations().stream().map(PodPatch::toleration).toList());
    affinity(pod.at(TERMS), mutation.scheduling().affinity().required(), patch);
    if (mutation.needs().enforced()) {
      AffinityRecord.write(pod, patch);
    }
    patch.append(
        PREFERRED,
        mutation.scheduling().affinity().preferred().stream()
            .map(PodPatch::preference)
            .filter(
                term ->
                    pod.at(PREFERRED)
                        .valueStream()
                        .noneMatch(own -> own.path("preference").equals(term.get("preference"))))
            .toList());
    if (!mutation.scheduling().schedulerName().isEmpty()) {
      patch.set("/spec", "schedulerName", text(mutation.scheduling().schedulerName()));
    }
    return patch.operations();
  }

  /**
   * Hides the GPUs from the ephemeral containers that {@code before} lacks; the others cannot
   * change.
   */
  public static ArrayNode ofEphemeralContainers(Field pod, Field before) {
    PatchWriter patch = new PatchWriter(pod.node());
    Function<Field, List<String>> names =
        it ->
            it.get("spec")
                .get("ephemeralContainers")
                .map(container -> container.get("name").text());
    List<String> all = names.apply(pod);
    Set<String> existing = Set.copyOf(names.apply(before));
    for (int at = 0; at < all.size(); at++) {
      if (!existing.contains(all.get(at))) {
        replace(
            pod.node(),
            "/spec/ephemeralContainers/" + at + "/env",
            Map.of(Container.VISIBLE_DEVICES, "void"),
            patch);
      }
    }
    return patch.operations();
  }

  private static void record(JsonNode metadata, String needs, PatchWriter patch) {
    JsonNode annotations = metadata.path("annotations");
    long others =
        annotations
            .propertyStream()
            .filter(it -> !it.getKey().equals(NeedsJson.ANNOTATION))
            .mapToLong(it -> bytes(it.getKey()) + bytes(it.getValue().asString("")))
            .sum();
    if (others + bytes(NeedsJson.ANNOTATION) + bytes(needs) <= MAX_ANNOTATION_BYTES) {
      if (!text(needs).equals(annotations.path(NeedsJson.ANNOTATION))) {
        patch.set("/metadata/annotations", NeedsJson.ANNOTATION, text(needs));
      }
      return;
    }
    if (annotations.has(NeedsJson.ANNOTATION)) {
      patch.remove("/metadata/annotations", NeedsJson.ANNOTATION);
    }
    if (!metadata.path("labels").has(NeedsJson.OMITTED_LABEL)) {
      patch.set("/metadata/labels", NeedsJson.OMITTED_LABEL, text("true"));
    }
  }

  private static String pathOf(Container container) {
    return (container.kind() == Container.Kind.APP ? "/spec/containers/" : "/spec/initContainers/")
        + container.index();
  }

  private static long bytes(String text) {
    return text.getBytes(UTF_8).length;
  }

  /** An empty value only removes the variable. */
  private static void replace(
      JsonNode pod, String env, Map<String, String> values, PatchWriter patch) {
    JsonNode variables = pod.at(env);
    for (int at = variables.size() - 1; at >= 0; at--) {
      if (values.containsKey(variables.path(at).path("name").asString(""))) {
        patch.remove(env, String.valueOf(at));
      }
    }
    patch.append(
        env,
        values.entrySet().stream()
            .filter(it -> !it.getValue().isEmpty())
            .map(it -> Json.object().put("name", it.getKey()).put("value", it.getValue()))
            .toList());
  }

  private static ObjectNode preference(Mutation.Preference preference) {
    ObjectNode term = Json.object().put("weight", preference.weight());
    term.putObject("preference")
        .putArray("matchExpressions")
        .addAll(preference.expressions().stream().map(PodPatch::expression).toList())
        .add(
            expression(
                new Requirement(ConstraintsDecoder.ADDED_MARKER, "DoesNotExist", List.of())));
    return term;
  }

  private static void affinity(JsonNode ownTerms, TermChanges changes, PatchWriter patch) {
    List<JsonNode> newTerms = new ArrayList<>();
    for (int i = 0; i < changes.byTerm().size(); i++) {
      List<List<Requirement>> copies = changes.byTerm().get(i);
      for (int copy = 0; copy < copies.size(); copy++) {
        SelectorTerm added = new SelectorTerm(List.of(), List.of()).and(copies.get(copy));
        Map<String, List<ObjectNode>> lists = new TreeMap<>();
        for (Requirement each : added.expressions()) {
          lists.computeIfAbsent("matchExpressions", key -> new ArrayList<>()).add(expression(each));
        }
        for (Requirement each : added.fields()) {
          lists.computeIfAbsent("matchFields", key -> new ArrayList<>()).add(expression(each));
        }
        if (copy == 0 && ownTerms.has(i)) {
          String own = TERMS + "/" + i + "/";
          lists.forEach((list, values) -> patch.append(own + list, values));
        } else {
          ObjectNode term =
              ownTerms.path(i) instanceof ObjectNode own ? own.deepCopy() : Json.object();
          lists.forEach((list, values) -> term.withArrayProperty(list).addAll(values));
          newTerms.add(term);
        }
      }
    }
    patch.append(TERMS, newTerms);
  }

  private static ObjectNode expression(Requirement requirement) {
    ObjectNode json =
        Json.object().put("key", requirement.key()).put("operator", requirement.operator());
    if (!requirement.values().isEmpty()) {
      requirement.values().forEach(json.putArray("values")::add);
    }
    return json;
  }

  /** As a pod spec and the settings write it. */
  public static ObjectNode toleration(Toleration toleration) {
    ObjectNode json =
        Json.object()
            .put("key", toleration.key())
            .put("operator", toleration.anyValue() ? "Exists" : "Equal");
    if (!toleration.value().isEmpty()) {
      json.put("value", toleration.value());
    }
    if (!toleration.effect().isEmpty()) {
      json.put("effect", toleration.effect());
    }
    return toleration.seconds() == null
        ? json
        : json.put("tolerationSeconds", toleration.seconds());
  }

  private static JsonNode text(String value) {
    return JsonNodeFactory.instance.stringNode(value);
  }
}
