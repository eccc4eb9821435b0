package io.gpuusher.registry.inspect;

import io.gpuusher.core.workload.image.CudaVariables;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import io.gpuusher.registry.image.Digests;
import io.gpuusher.registry.inspect.ImageSelector.Candidate;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** An image's layers, lowest first, as its manifests list them. */
record ImageLayers(Image image, List<Layer> layers) {
  private static final int MAX_INDEX_DEPTH = 4;

  /** Runtimes stop at about 128. */
  private static final int MAX_LAYERS = 1024;

  private static final int MAX_SAVED_IMAGES = 256;
  private static final Pattern BLOB = Pattern.compile("blobs/(sha256|sha512)/([0-9a-f]+)");
  private static final Fields CONFIG =
      Fields.of("os", "architecture", "rootfs").and("config", Fields.of("Env"));

  static ImageLayers of(LocalBlobs blobs, ImageSelector choice) throws IOException {
    return blobs.isDockerArchive()
        ? ofDockerArchive(blobs, choice)
        : of(blobs, blobs.document(LocalBlobs.INDEX), "", choice);
  }

  /** {@code root} is a manifest or an index. */
  static ImageLayers of(Blobs blobs, byte[] root, String givenName, ImageSelector choice)
      throws IOException {
    JsonNode manifest = json(root, Fields.ALL, "the manifest");
    String name = givenName;
    for (int depth = 0; manifest.path("manifests").isArray(); depth++) {
      if (depth == MAX_INDEX_DEPTH) {
        throw new BadInput("its indexes nest more than " + MAX_INDEX_DEPTH + " deep");
      }
      List<Candidate<String>> entries = entries(manifest, depth == 0 && givenName.isEmpty());
      String digest = (depth == 0 ? choice : choice.withoutTag()).among(entries);
      name = name.isEmpty() ? fullName(entries, digest) : name;
      manifest =
          json(
              Digests.verify(digest, blobs.manifest(blobs.nameOf(digest))),
              Fields.ALL,
              "the manifest");
    }
    if (!manifest.path("layers").isArray()) {
      throw new BadInput("the manifest is not an OCI or Docker schema 2 image");
    }
    String digest = digestOf(manifest.path("config"));
    JsonNode config =
        json(Digests.verify(digest, blobs.document(blobs.nameOf(digest))), CONFIG, "the config");
    choice.withoutTag().among(candidate(config, config, List.of()).toList());
    List<Layer> layers =
        manifest
            .path("layers")
            .valueStream()
            .map(
                it ->
                    new Layer(
                        blobs.nameOf(digestOf(it)), digestOf(it), false, it.path("size").asLong(0)))
            .toList();
    return of(name, config, layers);
  }

  private static List<Candidate<String>> entries(JsonNode index, boolean named) {
    return index
        .path("manifests")
        .valueStream()
        .flatMap(
            entry -> {
              List<String> names =
                  Stream.of("io.containerd.image.name", "org.opencontainers.image.ref.name")
                      .map(key -> entry.path("annotations").path(key).asString(""))
                      .filter(name -> named && !name.isEmpty())
                      .toList();
              return entry.has("platform")
                  ? candidate(digestOf(entry), entry.path("platform"), names)
                  : Stream.of(new Candidate<>(digestOf(entry), "", names));
            })
        .toList();
  }

  /** A layout may give a bare tag, which names no image. */
  private static <T> String fullName(List<Candidate<T>> all, T chosen) {
    return all.stream()
        .filter(it -> it.value().equals(chosen))
        .flatMap(it -> it.names().stream())
        .filter(name -> name.contains(":") && ImageRef.parse(name).isPresent())
        .findFirst()
        .orElse("");
  }

  private static ImageLayers ofDockerArchive(LocalBlobs blobs, ImageSelector choice)
      throws IOException {
    JsonNode images =
        json(blobs.document(LocalBlobs.DOCKER_MANIFEST), Fields.ALL, LocalBlobs.DOCKER_MANIFEST);
    if (images.size() > MAX_SAVED_IMAGES) {
      throw new BadInput("it holds more than " + MAX_SAVED_IMAGES + " images");
    }
    List<Candidate<JsonNode>> all = new ArrayList<>();
    for (JsonNode image : images) {
      candidate(image, configOf(image, blobs), texts(image.path("RepoTags"))).forEach(all::add);
    }
    JsonNode chosen = choice.among(all);
    JsonNode config = configOf(chosen, blobs);
    List<Layer> layers = new ArrayList<>();
    for (String name : texts(chosen.path("Layers"))) {
      Matcher blob = BLOB.matcher(name);
      String digest =
          blob.matches()
              ? blob.group(1) + ":" + blob.group(2)
              : config.at("/rootfs/diff_ids").path(layers.size()).asString("");
      long size = blobs.size(name).orElseThrow(() -> LocalBlobs.missing(name));
      layers.add(new Layer(name, Digests.require(digest), !blob.matches(), size));
    }
    return of(fullName(all, chosen), config, layers);
  }

  private static JsonNode configOf(JsonNode image, Blobs blobs) throws IOException {
    return json(blobs.document(image.path("Config").asString("")), CONFIG, "the config");
  }

  private static ImageLayers of(String name, JsonNode config, List<Layer> layers) {
    List<String> unpacked = texts(config.at("/rootfs/diff_ids"));
    if (layers.size() > MAX_LAYERS) {
      throw new BadInput("it has more than " + MAX_LAYERS + " layers");
    }
    if (unpacked.size() > layers.size()) {
      throw new BadInput(
          "its config lists " + unpacked.size() + " layers, and its manifest " + layers.size());
    }
    String prefix = CudaVariables.VERSION + "=";
    return new ImageLayers(
        new Image(
            name,
            config.path("architecture").asString(""),
            unpacked.isEmpty() ? "" : Digests.require(unpacked.get(unpacked.size() - 1)),
            texts(config.at("/config/Env")).stream()
                .filter(variable -> variable.startsWith(prefix))
                .map(variable -> variable.substring(prefix.length()))
                .findFirst()
                .orElse("")),
        layers);
  }

  /** None for another system's image, as which attestations are listed too. */
  private static <T> Stream<Candidate<T>> candidate(
      T value, JsonNode platform, List<String> names) {
    return platform.path("os").asString("").equals("linux")
        ? Stream.of(new Candidate<>(value, platform.path("architecture").asString(""), names))
        : Stream.empty();
  }

  private static String digestOf(JsonNode descriptor) {
    return Digests.require(descriptor.path("digest").asString(""));
  }

  private static List<String> texts(JsonNode array) {
    return array.valueStream().map(item -> item.asString("")).toList();
  }

  private static JsonNode json(byte[] bytes, Fields fields, String what) {
    try {
      return Json.read(bytes, fields).node();
    } catch (BadInput e) {
      throw new BadInput(what + ": " + e.getMessage());
    }
  }
}
