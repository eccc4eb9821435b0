package io.gpuusher.registry.image;

import io.gpuusher.registry.lookup.LookupFailure;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * What an image's name or digest points to, in the OCI or Docker schema 2 format: an index of other
 * manifests, or the manifest of one platform. Look-ups and inspections both decode manifests here,
 * so they agree on which platforms an image has. Every digest in a decoded manifest is well formed.
 */
public sealed interface OciManifest {
  /** A list of the manifests that are for Linux, or whose platform is not stated. */
  record Index(List<Entry> entries) implements OciManifest {}

  /**
   * One manifest in an index.
   *
   * @param architecture empty if the index does not state it
   * @param names the image names or tags that an OCI layout gives to the manifest
   */
  record Entry(String digest, String architecture, List<String> names) {}

  /** The manifest of one platform, with its layers lowest first. */
  record Platform(String configDigest, List<Blob> layers) implements OciManifest {}

  /** The digest and the size in bytes of a layer as it is stored. */
  record Blob(String digest, long size) {}

  /**
   * Decodes a manifest. A caller that needs no layers or names may leave them out when it parses
   * the JSON. Throws {@link LookupFailure} for any other kind of document.
   */
  static OciManifest decode(JsonNode json) {
    if (json.path("manifests").isArray()) {
      return new Index(
          json.path("manifests")
              .valueStream()
              .filter(
                  entry -> !entry.path("platform").isObject() || isLinux(entry.path("platform")))
              .map(OciManifest::entry)
              .toList());
    }
    if (!json.path("config").isObject()) {
      throw LookupFailure.unreadable("the manifest is not an OCI or Docker schema 2 image");
    }
    return new Platform(
        digestOf(json.path("config")),
        json.path("layers")
            .valueStream()
            .map(layer -> new Blob(digestOf(layer), layer.path("size").asLong(0)))
            .toList());
  }

  /**
   * Returns whether an image config, or the {@code platform} of an index entry, is for Linux. This
   * also excludes build attestations, whose operating system is "unknown".
   */
  static boolean isLinux(JsonNode platform) {
    return platform.path("os").asString("").equals("linux");
  }

  private static Entry entry(JsonNode json) {
    List<String> names =
        Stream.of("io.containerd.image.name", "org.opencontainers.image.ref.name")
            .map(key -> json.path("annotations").path(key).asString(""))
            .filter(name -> !name.isEmpty())
            .toList();
    return new Entry(
        digestOf(json), json.path("platform").path("architecture").asString(""), names);
  }

  private static String digestOf(JsonNode descriptor) {
    return Digests.require(descriptor.path("digest").asString(""));
  }
}
