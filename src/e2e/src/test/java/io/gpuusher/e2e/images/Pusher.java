package io.gpuusher.e2e.images;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.e2e.stage.Http;
import io.gpuusher.format.json.Json;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Pushes images to one repository. */
public record Pusher(String registry, String repository, String token) {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  public enum Format {
    OCI("oci.image.config.v1", "oci.image.manifest.v1", "oci.image.index.v1"),
    DOCKER(
        "docker.container.image.v1",
        "docker.distribution.manifest.v2",
        "docker.distribution.manifest.list.v2");

    private final String config;
    private final String manifest;
    private final String index;

    Format(String config, String manifest, String index) {
      this.config = "application/vnd." + config + "+json";
      this.manifest = "application/vnd." + manifest + "+json";
      this.index = "application/vnd." + index + "+json";
    }
  }

  /** Pushes an image, and returns its descriptor for an index. */
  public ObjectNode image(Format format, String tag, String architecture, List<String> env) {
    return image(format, tag, architecture, env, Map.of());
  }

  /** Pushes an image with labels, and with layers that are plain tar files. */
  ObjectNode image(
      Format format,
      String tag,
      String architecture,
      List<String> env,
      Map<String, String> labels,
      byte[]... layers) {
    ObjectNode platform = Json.object().put("os", "linux").put("architecture", architecture);
    ObjectNode config = platform.deepCopy();
    env.forEach(config.withArray("/config/Env")::add);
    labels.forEach(config.withObject("/config/Labels")::put);
    ObjectNode manifest = Json.object();
    ArrayNode listed = manifest.putArray("layers");
    for (byte[] layer : layers) {
      listed.add(upload("application/vnd.oci.image.layer.v1.tar", layer));
      config.withArray("/rootfs/diff_ids").add(digest(layer));
    }
    manifest.set("config", upload(format.config, config.toString().getBytes(UTF_8)));
    return put(tag, format.manifest, manifest).set("platform", platform);
  }

  private ObjectNode upload(String type, byte[] content) {
    String location =
        send("POST", url("blobs/uploads/"), type, new byte[0])
            .headers()
            .firstValue("Location")
            .orElseThrow();
    send("PUT", location + "&digest=" + digest(content), "application/octet-stream", content);
    return descriptor(type, content);
  }

  /** Pushes an index of images, and returns its digest. */
  String index(Format format, String tag, ObjectNode... images) {
    ObjectNode index = Json.object();
    index.putArray("manifests").addAll(List.of(images));
    return put(tag, format.index, index).get("digest").asString();
  }

  private ObjectNode put(String tag, String type, ObjectNode manifest) {
    manifest.put("schemaVersion", 2).put("mediaType", type);
    byte[] content = manifest.toString().getBytes(UTF_8);
    send("PUT", url("manifests/" + tag), type, content);
    return descriptor(type, content);
  }

  private static ObjectNode descriptor(String type, byte[] content) {
    return Json.object()
        .put("mediaType", type)
        .put("digest", digest(content))
        .put("size", content.length);
  }

  static String digest(byte[] content) {
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(content);
      return "sha256:" + HexFormat.of().formatHex(hash);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  private String url(String path) {
    return "http://" + registry + "/v2/" + repository + "/" + path;
  }

  private HttpResponse<String> send(String method, String url, String type, byte[] body) {
    HttpResponse<String> response =
        Http.send(
            HTTP,
            HttpRequest.newBuilder(URI.create(url))
                .header("Authorization", "Bearer " + token)
                .header("Content-Type", type)
                .method(method, HttpRequest.BodyPublishers.ofByteArray(body))
                .build());
    assertThat(response.statusCode()).as(response.body()).isBetween(201, 202);
    return response;
  }
}
