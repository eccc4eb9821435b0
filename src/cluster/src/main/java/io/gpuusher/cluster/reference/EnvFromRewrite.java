package io.gpuusher.cluster.reference;

import io.gpuusher.core.pod.Container;
import io.gpuusher.format.json.Json;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Keeps a ConfigMap's {@code NVIDIA_VISIBLE_DEVICES} from a container that has a GPU limit.
 *
 * <p>The kubelet lets {@code envFrom} overrule the device plugin, so the value {@code all} would
 * show the container every GPU of the node. No pod field can unset a variable. So the ConfigMap is
 * taken out of {@code envFrom}, and each of its other keys becomes a variable that refers to that
 * key.
 */
final class EnvFromRewrite {
  /**
   * Beyond this many variables the pod would grow too large, and the container gets no GPU at all.
   */
  private static final int MAX_VARIABLES = 1000;

  /**
   * The patch shows a ConfigMap's keys to the webhook's caller. With a longer prefix than this, the
   * caller could list the keys of an unrelated ConfigMap that has a key such as {@code DEVICES}. A
   * container that sets the variable through such a prefix gets no GPU.
   */
  private static final String LONGEST_PREFIX = "NVIDIA_";

  private final Function<String, JsonNode> data;
  private final ArrayNode keptSources = Json.array();
  private final ArrayNode variables = Json.array();
  private final Set<String> names = new LinkedHashSet<>();

  private EnvFromRewrite(Function<String, JsonNode> data) {
    this.data = data;
  }

  /** The container's new {@code envFrom} and {@code env}; empty where it needs no change. */
  static Optional<ObjectNode> of(JsonNode container, Function<String, JsonNode> data) {
    var rewrite = new EnvFromRewrite(data);
    if (container.path("envFrom").valueStream().noneMatch(rewrite::setsVisibleDevices)) {
      return Optional.empty();
    }
    container.path("envFrom").forEach(rewrite::add);
    ObjectNode fields = Json.object();
    if (rewrite.variables.size() > MAX_VARIABLES
        || container
            .path("envFrom")
            .valueStream()
            .filter(rewrite::setsVisibleDevices)
            .anyMatch(source -> !LONGEST_PREFIX.startsWith(source.path("prefix").asString("")))) {
      fields
          .putArray("env")
          .addAll(container.path("env").values())
          .addObject()
          .put("name", Container.VISIBLE_DEVICES)
          .put("value", "void");
    } else {
      fields
          .set("envFrom", rewrite.keptSources)
          .set("env", rewrite.variables.addAll(container.path("env").values()));
    }
    return Optional.of(fields);
  }

  /** Returns the names of the ConfigMaps from which the container could get the variable. */
  static List<String> configMapsToCheck(JsonNode container) {
    return container
        .path("envFrom")
        .valueStream()
        .filter(EnvFromRewrite::maySetVisibleDevices)
        .map(source -> source.at("/configMapRef/name").asString(""))
        .toList();
  }

  private static boolean maySetVisibleDevices(JsonNode source) {
    return source.has("configMapRef")
        && Container.VISIBLE_DEVICES.startsWith(source.path("prefix").asString(""));
  }

  private boolean setsVisibleDevices(JsonNode source) {
    String prefix = source.path("prefix").asString("");
    return maySetVisibleDevices(source)
        && dataOf(source).has(Container.VISIBLE_DEVICES.substring(prefix.length()));
  }

  private void add(JsonNode source) {
    String prefix = source.path("prefix").asString("");
    if (setsVisibleDevices(source)) {
      for (String key : dataOf(source).propertyNames()) {
        if (!(prefix + key).equals(Container.VISIBLE_DEVICES)) {
          names.add(prefix + key);
          refer(source, prefix + key, key);
        }
      }
      return;
    }
    // A later source overruled the keys that have now moved to env, which is stronger. An optional
    // reference after each keeps that order, without our reading a Secret to see whether it has the
    // key.
    keptSources.add(source);
    for (String name : names) {
      if (variables.size() <= MAX_VARIABLES
          && name.startsWith(prefix)
          && mayHave(source, name.substring(prefix.length()))) {
        refer(source, name, name.substring(prefix.length()));
      }
    }
  }

  private boolean mayHave(JsonNode source, String key) {
    return !key.isEmpty()
        && (source.has("secretRef") || dataOf(source).isMissingNode() || dataOf(source).has(key));
  }

  private void refer(JsonNode source, String name, String key) {
    if (variables.size() <= MAX_VARIABLES) {
      boolean secret = source.has("secretRef");
      variables
          .addObject()
          .put("name", name)
          .putObject("valueFrom")
          .putObject(secret ? "secretKeyRef" : "configMapKeyRef")
          .put("name", source.path(secret ? "secretRef" : "configMapRef").path("name").asString(""))
          .put("key", key)
          .put("optional", true);
    }
  }

  private JsonNode dataOf(JsonNode source) {
    return data.apply(source.at("/configMapRef/name").asString(""));
  }
}
