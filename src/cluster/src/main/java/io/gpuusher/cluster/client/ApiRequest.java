package io.gpuusher.cluster.client;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A request for {@link ApiClient}.
 *
 * @param path the path and the query, already URL-encoded
 * @param body the JSON to send, or null for none
 * @param accept the media types that the answer may have, or empty for the server's default
 */
public record ApiRequest(
    String method, String path, String contentType, @Nullable JsonNode body, String accept) {
  private static final String JSON = "application/json";

  public static ApiRequest get(String path) {
    return new ApiRequest("GET", path, JSON, null, "");
  }

  public static ApiRequest post(String path, JsonNode object) {
    return new ApiRequest("POST", path, JSON, object, "");
  }

  public static ApiRequest delete(String path, JsonNode deleteOptions) {
    return new ApiRequest("DELETE", path, JSON, deleteOptions, "");
  }

  /**
   * Builds a JSON merge patch, in which a list replaces the stored list and null removes a field.
   */
  public static ApiRequest mergePatch(String path, JsonNode patch) {
    return new ApiRequest("PATCH", path, "application/merge-patch+json", patch, "");
  }

  /** Builds a strategic merge patch, which merges lists such as a pod's conditions by their key. */
  public static ApiRequest strategicPatch(String path, JsonNode patch) {
    return new ApiRequest("PATCH", path, "application/strategic-merge-patch+json", patch, "");
  }

  /** Builds a server-side apply. The path's query must name the {@code fieldManager}. */
  public static ApiRequest apply(String path, JsonNode object) {
    return new ApiRequest("PATCH", path, "application/apply-patch+yaml", object, "");
  }

  /** Asks the server to answer with the object's metadata only. */
  public ApiRequest metadataOnly() {
    return answeredAs("PartialObjectMetadata");
  }

  /** Asks the server to answer a list with only the metadata of each item. */
  public ApiRequest metadataOfItemsOnly() {
    return answeredAs("PartialObjectMetadataList");
  }

  /**
   * Asks for the answer that costs the API server least, for a caller that reads only its status.
   */
  public ApiRequest statusOnly() {
    return new ApiRequest(
        method,
        path,
        contentType,
        body,
        "application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1," + JSON);
  }

  private ApiRequest answeredAs(String kind) {
    return new ApiRequest(
        method, path, contentType, body, JSON + ";as=" + kind + ";g=meta.k8s.io;v=v1," + JSON);
  }
}
