package io.gpuusher.cluster.reference;

import io.gpuusher.core.workload.command.ConfigMapValues;
import io.gpuusher.core.workload.command.Launch;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * What one container takes from ConfigMaps, as the kubelet would resolve it. A ConfigMap of the
 * wrong shape gives nothing.
 *
 * @param spec the pod's, for its volumes
 * @param data gives the {@code data} of a ConfigMap by its name, or a missing node
 */
record ContainerConfigMaps(JsonNode spec, JsonNode container, Function<String, JsonNode> data)
    implements ConfigMapValues {
  /**
   * A container with more sources than this is read by its last ones, which overrule the others.
   */
  private static final int MAX_SOURCES = 64;

  /** Whether the container takes any variable from a ConfigMap. */
  boolean hasVariables() {
    return container.path("envFrom").valueStream().anyMatch(it -> it.has("configMapRef"))
        || container
            .path("env")
            .valueStream()
            .anyMatch(it -> it.path("valueFrom").has("configMapKeyRef"));
  }

  List<Launch.Variable> env() {
    return container.path("env").valueStream().map(this::variable).toList();
  }

  private Launch.Variable variable(JsonNode entry) {
    String name = entry.path("name").asString("");
    if (!entry.hasNonNull("valueFrom")) {
      return new Launch.Variable(name, entry.path("value").asString(""));
    }
    JsonNode reference = entry.at("/valueFrom/configMapKeyRef");
    Optional<String> value =
        reference.isObject()
            ? text(reference.path("name"), reference.path("key").asString(""))
            : Optional.empty();
    return new Launch.Variable(name, value.orElse(null), true);
  }

  @Override
  public Optional<String> envFrom(String name) {
    JsonNode sources = container.path("envFrom");
    for (int index = sources.size() - 1;
        index >= Math.max(0, sources.size() - MAX_SOURCES);
        index--) {
      JsonNode source = sources.path(index);
      String prefix = source.path("prefix").asString("");
      if (source.has("configMapRef") && name.startsWith(prefix)) {
        Optional<String> value =
            text(source.at("/configMapRef/name"), name.substring(prefix.length()));
        if (value.isPresent()) {
          return value;
        }
      }
    }
    return Optional.empty();
  }

  @Override
  public Optional<List<String>> argumentsIn(String path) {
    String absolute =
        path.startsWith("/")
            ? path
            : container.path("workingDir").asString("") + "/" + path.replaceFirst("^\\./", "");
    // Where mounts nest, the deepest one holds the file.
    return container
        .path("volumeMounts")
        .valueStream()
        .filter(mount -> (absolute + "/").startsWith(folderOf(mount) + "/"))
        .max(Comparator.comparingInt(mount -> folderOf(mount).length()))
        .flatMap(mount -> fileAt(mount, absolute))
        .flatMap(EngineSettings::ofYaml);
  }

  private static String folderOf(JsonNode mount) {
    String folder = mount.path("mountPath").asString("");
    return folder.endsWith("/") ? folder.substring(0, folder.length() - 1) : folder;
  }

  private Optional<String> fileAt(JsonNode mount, String path) {
    String file =
        (mount.path("subPath").asString("") + path.substring(folderOf(mount).length()))
            .replaceFirst("^/", "");
    return spec.path("volumes")
        .valueStream()
        .filter(volume -> volume.path("name").equals(mount.path("name")))
        .flatMap(
            volume ->
                Stream.concat(Stream.of(volume), volume.at("/projected/sources").valueStream()))
        .map(source -> source.path("configMap"))
        .filter(JsonNode::isObject)
        .flatMap(
            source -> keyOf(source, file).flatMap(key -> text(source.path("name"), key)).stream())
        .findFirst();
  }

  /** A volume holds a file for each key, unless its {@code items} choose and rename some. */
  private static Optional<String> keyOf(JsonNode source, String file) {
    if (source.path("items").isEmpty()) {
      return Optional.of(file);
    }
    return source
        .path("items")
        .valueStream()
        .filter(item -> item.path("path").asString("").equals(file))
        .map(item -> item.path("key").asString(""))
        .findFirst();
  }

  private Optional<String> text(JsonNode configMap, String key) {
    JsonNode value = data.apply(configMap.asString("")).path(key);
    return value.isValueNode() && !value.isNull()
        ? Optional.of(value.asString())
        : Optional.empty();
  }
}
