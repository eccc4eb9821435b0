package io.gpuusher.e2e.chart;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.sandbox.Loopback;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A pod of the chart, prepared as a kubelet would prepare its first container: with the pod's own
 * account, arguments and volumes. Only paths are moved to a local folder, and addresses and ports
 * to loopback.
 */
final class LocalPod {
  final JsonNode json;
  final JsonNode container;
  final Path root;
  final Path kubeconfig;

  private final Release release;
  private final Map<Integer, Integer> ports = new HashMap<>();

  /** Creates the pod, which Pod Security checks only now, and mounts its volumes. */
  LocalPod(Release release, JsonNode template, String name) {
    this.release = release;
    ((ObjectNode) template).withObject("/metadata").put("name", name);
    json = release.api.create(Api.pods(Chart.NAMESPACE), template);
    container = json.at("/spec/containers/0");
    root = release.sandbox.newFolder("pod");
    kubeconfig = release.kubeconfigOf(json);
    Stream.of(8443, 8888, 8080, 8081, 10259).forEach(port -> ports.put(port, Loopback.freePort()));
    mountVolumes();
  }

  /**
   * Writes the volumes, or updates them from changed Secrets. Each volume changes atomically, by
   * the swap of a link.
   */
  void mountVolumes() {
    for (JsonNode mount : container.path("volumeMounts")) {
      Path folder = root.resolve(mount.path("mountPath").asString().substring(1));
      Map<String, String> files =
          content(named(json.at("/spec/volumes"), mount.path("name").asString()));
      try {
        Path version = Files.createTempDirectory(Files.createDirectories(folder), "..");
        files.forEach((name, text) -> Chart.write(version.resolve(name), text));
        Files.move(
            Files.createSymbolicLink(folder.resolve("..new"), version),
            folder.resolve("..data"),
            StandardCopyOption.ATOMIC_MOVE);
        for (String name : files.keySet()) {
          if (!Files.isSymbolicLink(folder.resolve(name))) {
            Files.createSymbolicLink(folder.resolve(name), Path.of("..data", name));
          }
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** The port on loopback that stands for this one of the pod. */
  int port(int inPod) {
    return ports.get(inPod);
  }

  int port(String name) {
    return port(named(container.path("ports"), name).path("containerPort").asInt());
  }

  List<String> arguments() {
    return container
        .path("args")
        .valueStream()
        .map(word -> moved(word.asString().replace("$(POD_NAME)", fieldOfPodName())))
        .toList();
  }

  private Map<String, String> content(JsonNode volume) {
    Map<String, String> files = new HashMap<>();
    if (volume.has("configMap")) {
      JsonNode map =
          release.api.get(
              Release.OBJECTS + "/configmaps/" + volume.at("/configMap/name").asString());
      map.path("data").forEachEntry((name, text) -> files.put(name, moved(text.asString())));
    } else if (volume.has("secret")) {
      Map<String, String> data = release.secret(volume.at("/secret/secretName").asString());
      if (!volume.path("secret").has("items")) {
        return data;
      }
      volume
          .at("/secret/items")
          .forEach(
              item ->
                  files.put(item.path("path").asString(), data.get(item.path("key").asString())));
    }
    return files;
  }

  private String moved(String text) {
    String moved =
        Pattern.compile("(?<=port: |port=)(8443|8888|8080|8081|10259)\\b")
            .matcher(
                text.replace("/etc/usher", root + "/etc/usher")
                    .replace("/var/lib/usher", root + "/var/lib/usher"))
            .replaceAll(port -> "" + ports.get(Integer.parseInt(port.group())));
    return moved
        .replace("0.0.0.0", Loopback.HOST)
        .replace(
            "https://gpu-usher-extender." + Chart.NAMESPACE + ".svc:8888",
            "https://" + Loopback.HOST + ":" + release.extenderService.port())
        .replace(
            "clientConnection: {qps", "clientConnection: {kubeconfig: " + kubeconfig + ", qps");
  }

  /**
   * Returns the path of the pod field that POD_NAME refers to, or an empty string if the chart sets
   * no such variable.
   */
  private String fieldOfPodName() {
    return container
        .path("env")
        .valueStream()
        .filter(variable -> variable.path("name").asString().equals("POD_NAME"))
        .map(
            variable ->
                "/" + variable.at("/valueFrom/fieldRef/fieldPath").asString().replace('.', '/'))
        .map(field -> json.at(field).asString())
        .findFirst()
        .orElse("");
  }

  private static JsonNode named(Iterable<JsonNode> items, String name) {
    for (JsonNode item : items) {
      if (item.path("name").asString().equals(name)) {
        return item;
      }
    }
    throw new AssertionError("the pod has nothing named " + name + " among " + items);
  }
}
