package io.gpuusher.registry.inspect;

import io.gpuusher.core.workload.image.CudaVariables;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import io.gpuusher.registry.image.Digests;
import io.gpuusher.registry.image.IndexWalk;
import io.gpuusher.registry.image.OciManifest;
import io.gpuusher.registry.inspect.ImageSelector.Candidate;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * The layers of one platform of an image, lowest first. The factory methods follow an index, or the
 * manifest of a {@code docker save} archive, to the platform that an {@link ImageSelector} picks.
 */
record ImageLayers(Image image, List<Layer> layers) {
  /** A generous bound, since container runtimes stop at about 128 layers. */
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

  /**
   * Finds the layers from {@code root}, which is a manifest or an index. If {@code givenName} is
   * empty, the name is taken from the index's annotations.
   */
  static ImageLayers of(Blobs blobs, byte[] root, String givenName, ImageSelector choice)
      throws IOException {
    OciManifest manifest = manifest(root);
    String name = givenName;
    // The index.json of an OCI layout lists whole images, and each may have an index of its own.
    if (givenName.isEmpty() && manifest instanceof OciManifest.Index images) {
      List<Candidate<String>> entries =
          images.entries().stream()
              .map(it -> new Candidate<>(it.digest(), it.architecture(), it.names()))
              .toList();
      String digest = choice.among(entries);
      name = fullName(entries, digest);
      manifest = manifest(blobs, digest);
    }
    OciManifest.Platform platform =
        manifest instanceof OciManifest.Index index
            ? platformIn(index, blobs, choice)
            : (OciManifest.Platform) manifest;
    JsonNode config = configOf(platform, blobs);
    // This throws if the config is for another platform, which an index need not have stated.
    choice.withoutTag().among(candidate(config, config, List.of()).toList());
    List<Layer> layers =
        platform.layers().stream()
            .map(it -> new Layer(blobs.nameOf(it.digest()), it.digest(), false, it.size()))
            .toList();
    return of(name, config, layers);
  }

  private static OciManifest manifest(byte[] content) {
    return OciManifest.decode(json(content, Fields.ALL, "the manifest"));
  }

  private static OciManifest manifest(Blobs blobs, String digest) throws IOException {
    return manifest(Digests.verify(digest, blobs.manifest(blobs.nameOf(digest))));
  }

  /** Follows an image's index to the manifest of the chosen architecture. */
  private static OciManifest.Platform platformIn(
      OciManifest.Index index, Blobs blobs, ImageSelector choice) throws IOException {
    IndexWalk walk = IndexWalk.of(index, 0);
    List<Candidate<OciManifest.Platform>> unstated = new ArrayList<>();
    List<IndexWalk.Step> steps = walk.next(choice.architectureIn(walk));
    while (!steps.isEmpty()) {
      walk = walk.after(steps);
      for (IndexWalk.Step step : steps) {
        OciManifest manifest = manifest(blobs, step.digest());
        if (manifest instanceof OciManifest.Index nested) {
          walk = walk.plus(IndexWalk.of(nested, step.depth()), Set.of());
        } else if (manifest instanceof OciManifest.Platform platform) {
          if (!step.architecture().isEmpty()) {
            return platform;
          }
          // The index states no architecture for this manifest, so its config has to.
          candidate(platform, configOf(platform, blobs), List.of()).forEach(unstated::add);
        }
      }
      steps = walk.next(unstated.isEmpty() ? choice.architectureIn(walk) : Set.of(choice.wanted()));
    }
    if (unstated.isEmpty() && !walk.unread().isEmpty()) {
      throw choice.noImageAmong(walk.statedArchitectures());
    }
    return choice.withoutTag().among(unstated);
  }

  private static JsonNode configOf(OciManifest.Platform platform, Blobs blobs) throws IOException {
    String digest = platform.configDigest();
    return json(Digests.verify(digest, blobs.document(blobs.nameOf(digest))), CONFIG, "the config");
  }

  /**
   * Returns the chosen image's full name, or empty text. An OCI layout may give only a tag, which
   * is not a usable name.
   */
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

  /** Returns a candidate for an image config, unless the config is not for Linux. */
  private static <T> Stream<Candidate<T>> candidate(T value, JsonNode config, List<String> names) {
    return OciManifest.isLinux(config)
        ? Stream.of(new Candidate<>(value, config.path("architecture").asString(""), names))
        : Stream.empty();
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
