package io.gpuusher.cluster.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.net.HttpURLConnection;
import java.net.URLEncoder;
import java.util.Optional;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/**
 * A command's requests that may be forbidden without harm. Any other failure is a {@link
 * KubernetesClientException}.
 */
public record ApiRequests(KubernetesClient client) {
  private static final int PAGE = 500;

  /** The pod as it was admitted, or else the API server's reason. */
  public record DryRun(JsonNode pod, String refusal) {}

  /** Empty if it does not exist, or may not be read. */
  public Optional<Field> get(String path) {
    try {
      return Optional.ofNullable(client.raw(path)).map(Json::readStored);
    } catch (KubernetesClientException e) {
      if (e.getCode() == HttpURLConnection.HTTP_FORBIDDEN) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** Hands on a collection's objects page by page. Returns whether it could be read. */
  public boolean list(String path, Consumer<Field> each) {
    String next = "";
    do {
      Optional<Field> page =
          get(path + "?limit=" + PAGE + "&continue=" + URLEncoder.encode(next, UTF_8));
      if (page.isEmpty()) {
        return false;
      }
      page.get().get("items").items().forEach(each);
      next = page.get().get("metadata").get("continue").text();
    } while (!next.isEmpty());
    return true;
  }

  /** Passes a pod through admission. Nothing is created. */
  public DryRun dryRun(String namespace, JsonNode pod) {
    try {
      String path = namespaced(namespace, "pods") + "?dryRun=All";
      String admitted = client.raw(path, "POST", pod.toString());
      return admitted == null
          ? new DryRun(Json.object(), "there is no namespace " + namespace)
          : new DryRun(Json.readStored(admitted).node(), "");
    } catch (KubernetesClientException e) {
      if (e.getStatus() == null || e.getStatus().getMessage() == null) {
        throw e;
      }
      return new DryRun(Json.object(), e.getStatus().getMessage());
    }
  }

  /** The path of a core resource in a namespace, whatever its name holds. */
  public static String namespaced(String namespace, String resource) {
    return "/api/v1/namespaces/" + URLEncoder.encode(namespace, UTF_8) + "/" + resource;
  }
}
