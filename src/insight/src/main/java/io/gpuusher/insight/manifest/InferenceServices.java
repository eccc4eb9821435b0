package io.gpuusher.insight.manifest;

import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds a pod template for each component of a KServe InferenceService. A component is a pod spec
 * in which a key such as {@code model} holds a container, and KServe merges that container with a
 * ServingRuntime.
 */
final class InferenceServices {
  static final String GROUP = "serving.kserve.io";

  private static final String ACCELERATOR = GROUP + "/gke-accelerator";

  private InferenceServices() {}

  static List<Template> templates(SavedObject service, Definitions definitions) {
    LocatedValue spec = service.place().get("spec");
    return Stream.of(
            spec.get("predictor"),
            spec.get("predictor").get("workerSpec"),
            spec.get("transformer"),
            spec.get("explainer"))
        .filter(component -> component.field().isPresent())
        .map(component -> template(service, component, definitions))
        .toList();
  }

  private static Template template(
      SavedObject service, LocatedValue component, Definitions definitions) {
    Optional<LocatedValue> runtime = runtime(component.get("model"), definitions);
    List<JsonNode> containers = new ArrayList<>();
    runtime.ifPresentOrElse(
        spec ->
            containers.addAll(
                Template.mergeContainer(
                    spec.node(),
                    "kserve-container",
                    Template.container(component.get("model"), "resources"),
                    List.of("args", "env"))),
        () ->
            component.children().stream()
                .filter(child -> child.node().has("resources"))
                .forEach(model -> containers.add(Template.container(model, "resources"))));
    containers.stream()
        .findFirst()
        .ifPresent(container -> addModel(component, (ObjectNode) container));
    boolean imageUnknown = containers.stream().anyMatch(container -> !container.has("image"));
    component.get("containers").items().forEach(container -> containers.add(container.node()));
    Template template =
        Template.assemble(
            component,
            Stream.concat(runtime.stream(), Stream.of(service.metadata(), component)).toList(),
            Stream.concat(runtime.stream(), Stream.of(component)).toList(),
            containers,
            PodSpecLocation.at(component),
            imageUnknown
                ? "the image comes from a ServingRuntime, so what it needs is not known here"
                : "");
    JsonNode pod = template.pod().node();
    if (component.node().hasNonNull("initContainers")) {
      pod.withObjectProperty("spec").set("initContainers", component.get("initContainers").node());
    }
    // KServe's own webhook turns this annotation into a node selector.
    JsonNode accelerator = pod.path("metadata").path("annotations").path(ACCELERATOR);
    if (accelerator.isString()) {
      pod.withObject("/spec/nodeSelector").set("cloud.google.com/gke-accelerator", accelerator);
    }
    return template.withReplicasOf(component.node().path("minReplicas"));
  }

  /**
   * Adds what KServe would add to the model's container: the storage URI, and the default server of
   * the Hugging Face format.
   */
  private static void addModel(LocatedValue component, ObjectNode container) {
    JsonNode uri = component.node().findPath("storageUri");
    if (uri.isString()) {
      ArrayNode env = Json.array().addAll(container.path("env").values());
      env.addObject().put("name", "STORAGE_URI").set("value", uri);
      container.set("env", env);
    }
    boolean huggingFace =
        component.node().at("/model/modelFormat/name").asString("").equalsIgnoreCase("huggingface");
    if (huggingFace
        && !container.has("image")
        && !container.has("command")
        && !component.node().path("model").has("runtime")) {
      container.putArray("command").add("huggingfaceserver");
    }
  }

  /**
   * Returns the spec of the ServingRuntime that the model names, or else of the runtime that has
   * {@code autoSelect} for the model's format. The result is empty unless exactly one runtime
   * matches.
   */
  private static Optional<LocatedValue> runtime(LocatedValue model, Definitions definitions) {
    String name = model.field().get("runtime").text();
    JsonNode format = model.node().at("/modelFormat/name");
    List<SavedObject> runtimes =
        definitions
            .of("ServingRuntime")
            .filter(
                it ->
                    name.isEmpty()
                        ? it.place()
                            .node()
                            .at("/spec/supportedModelFormats")
                            .valueStream()
                            .anyMatch(
                                offer ->
                                    offer.path("autoSelect").asBoolean(false)
                                        && offer.path("name").equals(format))
                        : it.name().equals(name))
            .toList();
    return runtimes.size() == 1
        ? Optional.of(runtimes.get(0).place().get("spec"))
        : Optional.empty();
  }
}
