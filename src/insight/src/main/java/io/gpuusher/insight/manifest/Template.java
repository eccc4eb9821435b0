package io.gpuusher.insight.manifest;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A workload's description of one kind of its pods, in the shape of a Pod. {@link Templates} either
 * finds a whole pod template in the file, or assembles one from the fields of a custom resource.
 *
 * @param origin the part of the workload that describes these pods
 * @param pod the pod as JSON, which is a part of the file only if the workload has a whole template
 * @param metadata the values whose annotations and labels are copied to the pod; later entries
 *     override earlier ones
 * @param caveat a warning about what the file does not say of the pod; empty for a whole template
 * @param replicas how many pods run at once, if the file says
 */
record Template(
    LocatedValue origin,
    Field pod,
    List<LocatedValue> metadata,
    PodSpecLocation specLocation,
    String caveat,
    OptionalInt replicas) {
  /** The fields of a pod spec, other than the containers, that {@link #assemble} copies. */
  private static final List<String> SCHEDULING =
      List.of(
          "nodeSelector",
          "affinity",
          "tolerations",
          "topologySpreadConstraints",
          "nodeName",
          "runtimeClassName",
          "schedulerName",
          "volumes");

  /**
   * Builds a template from parts of a custom resource. In {@code metadata} and {@code specs}, later
   * entries override earlier ones.
   */
  static Template assemble(
      LocatedValue origin,
      List<LocatedValue> metadata,
      List<LocatedValue> specs,
      List<JsonNode> containers,
      PodSpecLocation specLocation,
      String caveat) {
    ObjectNode pod = Json.object();
    for (LocatedValue source : metadata) {
      for (String map : List.of("labels", "annotations")) {
        source
            .field()
            .get(map)
            .textMap()
            .forEach(pod.withObjectProperty("metadata").withObjectProperty(map)::put);
      }
    }
    ObjectNode spec = pod.putObject("spec");
    for (LocatedValue source : specs) {
      for (String key : SCHEDULING) {
        JsonNode value = source.node().path(key);
        if (key.equals("nodeSelector") && value instanceof ObjectNode selector) {
          spec.withObjectProperty(key).setAll(selector);
        } else if (source.node().hasNonNull(key) && (value.isArray() || !key.equals("volumes"))) {
          spec.set(key, value);
        }
      }
    }
    spec.putArray("containers").addAll(containers);
    return new Template(
        origin, Field.root(pod), metadata, specLocation, caveat, OptionalInt.empty());
  }

  Template withReplicas(OptionalInt count) {
    return new Template(origin, pod, metadata, specLocation, caveat, count);
  }

  /** Sets the number of replicas to the first of these values that is an integer. */
  Template withReplicasOf(JsonNode... counts) {
    return withReplicas(
        Stream.of(counts)
            .filter(it -> it.isIntegralNumber() && it.canConvertToInt())
            .mapToInt(it -> Math.max(0, it.intValue()))
            .findFirst());
  }

  /**
   * Adds the line of {@link #origin} to an error in an assembled pod, whose own fields have no line
   * numbers.
   */
  BadInput located(BadInput error) {
    return isInFile() ? error : origin.field().bad("read as a pod, " + error.getMessage());
  }

  /** Builds a container from an object that has some of a container's fields. */
  static ObjectNode container(LocatedValue source, String resourcesKey) {
    ObjectNode container = Json.object().put("name", "main");
    for (String key :
        List.of("name", "image", "command", "args", "env", "envFrom", "volumeMounts")) {
      JsonNode value = source.node().path(key);
      if ((key.equals("name") || key.equals("image")) ? value.isString() : value.isArray()) {
        container.set(key, value);
      }
    }
    // Helm charts and KubeAI give environment variables as a map, not as a list.
    if (source.node().path("env").isObject()) {
      ArrayNode env = container.putArray("env");
      source
          .node()
          .path("env")
          .forEachEntry(
              (name, value) -> {
                ObjectNode variable = env.addObject().put("name", name);
                if (value instanceof ObjectNode fields) {
                  variable.setAll(fields);
                } else {
                  variable.put("value", value.asString(""));
                }
              });
    }
    if (source.node().path("image").path("repository").isString()) {
      container.put("image", image(source.field().get("image")));
    }
    return container.set("resources", source.node().path(resourcesKey));
  }

  /** Joins an image reference that is given in parts, as Helm charts and NVIDIA's operators do. */
  private static String image(Field parts) {
    BiFunction<String, String, String> part =
        (key, format) ->
            parts.get(key).text().isEmpty() ? "" : format.formatted(parts.get(key).text());
    return part.apply("registry", "%s/")
        + part.apply("repository", "%s")
        + part.apply("tag", ":%s")
        + part.apply("digest", "@%s");
  }

  /**
   * Returns the containers of a runtime, with {@code own} merged into the container called {@code
   * name}, which comes first. The lists named in {@code joined} are concatenated, resources are
   * merged, and other fields of {@code own} replace the runtime's.
   */
  static List<JsonNode> mergeContainer(
      JsonNode runtime, String name, ObjectNode own, List<String> joined) {
    List<JsonNode> containers = new ArrayList<>(runtime.path("containers").values());
    JsonNode base =
        containers.stream()
            .filter(it -> it.isObject() && it.path("name").asString("").equals(name))
            .findFirst()
            .orElse(Json.object());
    containers.remove(base);
    ObjectNode merged = (ObjectNode) base.deepCopy();
    own.forEachEntry(
        (key, value) -> {
          if (joined.contains(key) && merged.path(key) instanceof ArrayNode list) {
            list.addAll(value.values());
          } else if (key.equals("resources") && merged.path(key) instanceof ObjectNode amounts) {
            value.forEachEntry(
                (part, more) ->
                    amounts.set(
                        part,
                        amounts.path(part) instanceof ObjectNode both
                                && more instanceof ObjectNode added
                            ? both.setAll(added)
                            : more));
          } else if (!key.equals("name") || base.isEmpty()) {
            merged.set(key, value);
          }
        });
    containers.add(0, merged);
    return containers;
  }

  /**
   * Returns whether {@link #pod} is a part of the file, so that errors in it carry their own line
   * numbers.
   */
  boolean isInFile() {
    return pod.equals(origin.field());
  }
}
