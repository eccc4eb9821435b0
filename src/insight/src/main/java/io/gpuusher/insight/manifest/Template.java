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
 * What a workload says of one kind of its pods.
 *
 * @param origin where it says so
 * @param pod in the shape of a Pod, and a part of the file only if the workload has a whole
 *     template
 * @param metadata the places whose annotations and labels reach the pod, weakest first
 * @param caveat what the file does not tell of the pod; empty for a whole template
 * @param replicas how many pods run at once, if the file says
 */
record Template(
    LocatedValue origin,
    Field pod,
    List<LocatedValue> metadata,
    PodSpecLocation specLocation,
    String caveat,
    OptionalInt replicas) {
  /** The fields of a pod's spec that we read, beside its containers. */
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

  /** {@code specs} are weakest first. */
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

  /** The count in the first of these values that is one. */
  Template withReplicasOf(JsonNode... counts) {
    return withReplicas(
        Stream.of(counts)
            .filter(it -> it.isIntegralNumber() && it.canConvertToInt())
            .mapToInt(it -> Math.max(0, it.intValue()))
            .findFirst());
  }

  /** Gives the line to an error in a pod that is not in the file as such. */
  BadInput located(BadInput error) {
    return isInFile() ? error : origin.field().bad("read as a pod, " + error.getMessage());
  }

  /** A container from an object that has some of its fields. */
  static ObjectNode container(LocatedValue source, String resourcesKey) {
    ObjectNode container = Json.object().put("name", "main");
    for (String key :
        List.of("name", "image", "command", "args", "env", "envFrom", "volumeMounts")) {
      JsonNode value = source.node().path(key);
      if ((key.equals("name") || key.equals("image")) ? value.isString() : value.isArray()) {
        container.set(key, value);
      }
    }
    // Helm charts and KubeAI give variables as a map.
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

  /** As Helm charts and NVIDIA's operators give it, in parts. */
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
   * The containers of a runtime, with {@code own} laid over that of this name. The lists {@code
   * joined} add up.
   */
  static List<JsonNode> over(JsonNode runtime, String name, ObjectNode own, List<String> joined) {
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

  /** Whether errors in {@link #pod} name their own line. */
  boolean isInFile() {
    return pod.equals(origin.field());
  }
}
