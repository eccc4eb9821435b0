package io.gpuusher.e2e.stage;

import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import io.gpuusher.sandbox.ControlPlane;
import io.gpuusher.sandbox.Sandbox;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A client with which tests call the API server as its administrator, in plain JSON. Any thread may
 * use it.
 */
public final class Api {
  public static final String NODES = "/api/v1/nodes";
  public static final String DEFINITIONS =
      "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
  public static final String NAMESPACES = "/api/v1/namespaces";
  public static final String PODS = pods("default");
  public static final String RUNTIME_CLASSES = "/apis/node.k8s.io/v1/runtimeclasses";

  /** A response of the API server. {@code warnings} holds its Warning headers. */
  public record Answer(int status, JsonNode body, List<String> warnings) {
    public JsonNode orThrow() {
      if (status >= 300) {
        throw new IllegalStateException("the API server answered " + status + ": " + message());
      }
      return body;
    }

    public String message() {
      return body.path("message").asString("");
    }
  }

  private final ControlPlane plane;
  private final HttpClient http;

  public Api(Sandbox sandbox, ControlPlane plane) {
    this.plane = plane;
    this.http =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .sslContext(sandbox.authority().sslContext())
            .build();
  }

  public static String pods(String namespace) {
    return NAMESPACES + "/" + namespace + "/pods";
  }

  /** Parses one YAML or JSON object. */
  public static ObjectNode yaml(String text) {
    return (ObjectNode) Documents.parse(text).get(0).root().node();
  }

  /**
   * Returns the CustomResourceDefinition of a cluster-scoped kind of version v1 that accepts any
   * field.
   */
  public static ObjectNode definition(String group, String kind, String plural) {
    return yaml(
        """
        metadata: {name: %3$s.%1$s}
        spec:
          group: %1$s
          scope: Cluster
          names: {kind: %2$s, plural: %3$s}
          versions:
            - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
        """
            .formatted(group, kind, plural));
  }

  public JsonNode get(String path) {
    return send("GET", path, null).orThrow();
  }

  public List<JsonNode> list(String path) {
    return get(path).path("items").valueStream().toList();
  }

  public JsonNode create(String path, JsonNode object) {
    return send("POST", path, object).orThrow();
  }

  /** Creates the objects several at a time, and so in no fixed order. */
  public void createAll(String path, List<? extends JsonNode> objects) {
    ExecutorService pool = Executors.newFixedThreadPool(8);
    try {
      objects.stream()
          .map(object -> CompletableFuture.runAsync(() -> create(path, object), pool))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      pool.shutdownNow();
    }
  }

  /** Applies a JSON merge patch, which is written as YAML. */
  public JsonNode patch(String path, String yaml) {
    return send("PATCH", path, yaml(yaml)).orThrow();
  }

  /**
   * Applies a merge patch without parsing it or the response, for JSON that nests deeper than
   * Usher's mapper allows.
   */
  public String patchText(String path, String json) {
    return exchange("PATCH", path, json).body();
  }

  /**
   * Deletes an object or a whole collection with no grace period, because no kubelet is there to
   * finish a pod's termination.
   */
  public void delete(String path) {
    send("DELETE", path + "?gracePeriodSeconds=0", null).orThrow();
  }

  public Answer send(String method, String path, @Nullable JsonNode body) {
    HttpResponse<String> response = exchange(method, path, body == null ? null : body.toString());
    return new Answer(
        response.statusCode(),
        Json.readStored(response.body()).node(),
        response.headers().allValues("Warning"));
  }

  private HttpResponse<String> exchange(String method, String path, @Nullable String body) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(plane.url() + path))
            .timeout(Duration.ofMinutes(2))
            .header("Authorization", "Bearer " + plane.adminToken())
            .header(
                "Content-Type",
                method.equals("PATCH") ? "application/merge-patch+json" : "application/json")
            .method(
                method,
                body == null
                    ? HttpRequest.BodyPublishers.noBody()
                    : HttpRequest.BodyPublishers.ofString(body))
            .build();
    return Http.send(http, request);
  }
}
