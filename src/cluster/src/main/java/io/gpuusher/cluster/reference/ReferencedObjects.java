package io.gpuusher.cluster.reference;

import io.gpuusher.cluster.patch.PodPatch;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.workload.command.Flag;
import io.gpuusher.core.workload.command.Launch;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The objects that one pod refers to, as far as they could be read.
 *
 * @param byKey each under its {@link Reference#key}
 */
public record ReferencedObjects(Map<String, JsonNode> byKey) {
  public static final ReferencedObjects NONE = new ReferencedObjects(Map.of());

  /** The parts of a referenced object that are read. */
  static final Fields FIELDS = Fields.of("data").and("spec", Fields.of("serveConfigV2"));

  /** Bounds the requests, and the memory, that one pod can cause. */
  private static final int MAX_REFERENCES = 16;

  /** KServe's controller writes this on a pod, before its webhook adds what fetches the model. */
  private static final String KSERVE_SOURCE =
      "internal.serving.kserve.io/storage-initializer-sourceuri";

  /**
   * Returns the objects that a GPU pod refers to. {@code json} is what the pod was decoded from.
   */
  public static List<Reference> referencesOf(Pod pod, JsonNode json) {
    Set<Reference> asked = new LinkedHashSet<>();
    resolve(
        pod,
        json,
        reference -> {
          asked.add(reference);
          return MissingNode.getInstance();
        },
        false);
    // A ConfigMap with a prefix can set NVIDIA_VISIBLE_DEVICES although no command line reads it.
    for (Container container : pod.spec().gpuContainers()) {
      EnvFromRewrite.configMapsToCheck(json.at(pathOf(container)))
          .forEach(name -> asked.add(new Reference(Reference.Kind.CONFIG_MAP, name)));
    }
    return asked.stream().filter(Reference::hasValidName).limit(MAX_REFERENCES).toList();
  }

  /** Fetches a pod's objects from {@code source} one after the other, as the commands do. */
  public static ReferencedObjects read(
      Pod pod, JsonNode json, Function<Reference, Optional<JsonNode>> source) {
    Map<String, JsonNode> found = new HashMap<>();
    for (Reference reference : referencesOf(pod, json)) {
      source.apply(reference).ifPresent(object -> found.put(reference.key(), object));
    }
    return new ReferencedObjects(Map.copyOf(found));
  }

  /**
   * Returns the pod with the command lines that its GPU containers will really have. Its needs may
   * quote the objects, so this is for objects that the user has supplied or read.
   */
  public Pod applyTo(Pod pod, JsonNode json) {
    return resolve(pod, json, this::get, false);
  }

  /**
   * Does the same as {@link #applyTo} for objects that were read with the service's rights. The pod
   * gets the same needs, but they name the objects and quote no value from them.
   */
  public Pod applyPrivatelyTo(Pod pod, JsonNode json) {
    return resolve(pod, json, this::get, true);
  }

  /**
   * The mutation's JSON Patch, after the changes that keep ConfigMaps from widening a GPU limit.
   */
  public ArrayNode patch(Pod pod, JsonNode json, Mutation mutation) {
    if (byKey.isEmpty() || mutation.runtime().runtimeClass().isEmpty()) {
      return PodPatch.of(json, mutation);
    }
    ArrayNode patch = Json.array();
    JsonNode rewritten = json.deepCopy();
    for (Container container : pod.spec().gpuContainers()) {
      String path = pathOf(container);
      EnvFromRewrite.of(json.at(path), this::dataOf)
          .ifPresent(
              fields -> {
                rewritten.withObject(path).setAll(fields);
                fields.forEachEntry(
                    (field, value) ->
                        patch
                            .addObject()
                            .put("op", "add")
                            .put("path", path + "/" + field)
                            .set("value", value));
              });
    }
    return patch.addAll(PodPatch.of(rewritten, mutation));
  }

  /**
   * Returns a copy with only the fields that are read, in which longer ConfigMap values are empty.
   */
  public ReferencedObjects withValuesUpTo(int characters) {
    Map<String, JsonNode> kept = new HashMap<>();
    byKey.forEach(
        (key, object) -> {
          ObjectNode copy = Json.object();
          copy.putObject("spec")
              .put("serveConfigV2", object.at("/spec/serveConfigV2").asString(""));
          ObjectNode data = copy.putObject("data");
          object
              .path("data")
              .forEachEntry(
                  (name, value) ->
                      data.put(
                          name,
                          value.asString("").length() > characters ? "" : value.asString("")));
          kept.put(key, copy);
        });
    return new ReferencedObjects(kept);
  }

  private JsonNode get(Reference reference) {
    return byKey.getOrDefault(reference.key(), MissingNode.getInstance());
  }

  private JsonNode dataOf(String configMap) {
    return get(new Reference(Reference.Kind.CONFIG_MAP, configMap)).path("data");
  }

  private static Pod resolve(
      Pod pod, JsonNode json, Function<Reference, JsonNode> objects, boolean privately) {
    Optional<Reference> rayService =
        RayServeConfig.serviceOf(pod).map(name -> new Reference(Reference.Kind.RAY_SERVICE, name));
    Optional<Launch> rayServer = rayService.map(objects).flatMap(RayServeConfig::serverIn);
    String modelSource = json.path("metadata").path("annotations").path(KSERVE_SOURCE).asString("");
    List<Container> containers = new ArrayList<>(pod.spec().containers());
    int resolved = 0;
    for (int index = 0; index < containers.size() && resolved < Needs.MAX; index++) {
      Container container = containers.get(index);
      if (container.mayUseGpus()) {
        Set<String> origins = new LinkedHashSet<>();
        Launch launch =
            launchOf(
                container,
                json,
                reference -> {
                  JsonNode object = objects.apply(reference);
                  if (!object.isMissingNode()) {
                    origins.add(reference.key());
                  }
                  return object;
                });
        // A value can reach a flag through any expansion or script. Comparing the launch with the
        // one that the pod gives alone finds every such path.
        if (!origins.isEmpty() && launch.equals(launchOf(container, json, NONE::get))) {
          origins.clear();
        }
        launch = modelSource.isEmpty() ? launch : launch.withModelSource(modelSource);
        if (rayServer.isPresent()) {
          launch = launch.hosting(rayServer.get());
          origins.add(rayService.orElseThrow().key());
        }
        if (!origins.isEmpty()) {
          launch = launch.dependingOnObjects(privately ? String.join(", ", origins) : "");
        }
        containers.set(index, container.withLaunch(launch));
        resolved++;
      }
    }
    return containers.equals(pod.spec().containers())
        ? pod
        : pod.withSpec(pod.spec().withContainers(containers));
  }

  private static Launch launchOf(
      Container container, JsonNode pod, Function<Reference, JsonNode> objects) {
    var configMaps =
        new ContainerConfigMaps(
            pod.path("spec"),
            pod.at(pathOf(container)),
            name -> objects.apply(new Reference(Reference.Kind.CONFIG_MAP, name)).path("data"));
    Launch plain = container.launch();
    if (!configMaps.hasVariables() && !plain.flags().containsKey(Flag.HIDDEN)) {
      return plain;
    }
    Launch full =
        Launch.of(
            words(configMaps.container(), "command"),
            words(configMaps.container(), "args"),
            configMaps.env(),
            configMaps);
    return Optional.ofNullable(plain.flags().get(Flag.MODEL_SOURCE))
        .map(full::withModelSource)
        .orElse(full);
  }

  private static List<String> words(JsonNode container, String field) {
    return container.path(field).valueStream().map(word -> word.asString("")).toList();
  }

  private static String pathOf(Container container) {
    return (container.kind() == Container.Kind.APP ? "/spec/containers/" : "/spec/initContainers/")
        + container.index();
  }
}
