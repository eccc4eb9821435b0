package io.gpuusher.cluster.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.utils.URLUtils;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import java.net.HttpURLConnection;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/**
 * Sends single requests to the API server in plain JSON. Use it where fabric8's typed models do not
 * serve: they take much memory, and block the calling thread. Only the informers have a client of
 * their own, because they stream their answers.
 *
 * <p>Every answer of the server, an error too, is returned as an {@link ApiResponse}. A blocking
 * method throws {@link KubernetesClientException} if no answer comes.
 *
 * @param client supplies the server's address, the credentials and the connections
 * @param timeout how long one attempt may take; fabric8 repeats a failed attempt once
 * @param fields the fields to keep of each object that is read
 */
public record ApiClient(KubernetesClient client, Duration timeout, Fields fields) {
  private static final int PAGE_SIZE = 500;

  /** The outcome of a dry run: the pod as it was admitted, or else why it was refused. */
  public record DryRun(JsonNode pod, String refusal) {}

  public ApiClient(KubernetesClient client) {
    this(client, Duration.ofMinutes(1), Fields.ALL);
  }

  public ApiClient withTimeout(Duration changed) {
    return new ApiClient(client, changed, fields);
  }

  public ApiClient withFields(Fields changed) {
    return new ApiClient(client, timeout, changed);
  }

  /** Returns the path of a core resource in a namespace, whose name is URL-encoded here. */
  public static String namespaced(String namespace, String resource) {
    return "/api/v1/namespaces/" + URLEncoder.encode(namespace, UTF_8) + "/" + resource;
  }

  /** Sends a request without blocking. The future fails only if no answer comes. */
  public CompletableFuture<ApiResponse> sendAsync(ApiRequest request) {
    HttpClient http = client.getHttpClient();
    String server = client.getMasterUrl().toString();
    HttpRequest.Builder builder =
        http.newHttpRequestBuilder()
            .uri(URLUtils.join(server, request.path()))
            .timeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
    if (!request.accept().isEmpty()) {
      builder.header("Accept", request.accept());
    }
    if (request.body() != null) {
      builder.method(request.method(), request.contentType(), request.body().toString());
    }
    return http.sendAsync(builder.build(), byte[].class)
        .thenApply(
            response ->
                new ApiResponse(
                    response.code(), requireNonNullElse(response.body(), new byte[0]), fields));
  }

  /** Sends a request, and blocks until it is answered. */
  public ApiResponse send(ApiRequest request) {
    try {
      // This limit covers both attempts and the wait for a free connection.
      return sendAsync(request).get(3 * timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException | TimeoutException e) {
      throw new KubernetesClientException(request.method() + " " + request.path(), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new KubernetesClientException(request.method() + " " + request.path(), e);
    }
  }

  /**
   * Reads a collection page by page, and gives each object to {@code each}.
   *
   * @param query URL-encoded parameters such as a selector, or an empty string
   * @return the last response, which is an error if the list is incomplete
   */
  public ApiResponse list(String collection, String query, Consumer<Field> each) {
    ApiClient pages =
        withFields(Fields.of().and("metadata", Fields.of("continue")).and("items", fields));
    String token = "";
    while (true) {
      String path =
          "%s?limit=%s&continue=%s&%s"
              .formatted(collection, PAGE_SIZE, URLEncoder.encode(token, UTF_8), query);
      ApiResponse response = pages.send(ApiRequest.get(path));
      Field page = Field.root(response.body());
      page.get("items").items().forEach(each);
      token = page.get("metadata").get("continue").text();
      if (token.isEmpty()) {
        return response;
      }
    }
  }

  /** Returns an object, or empty if it does not exist or may not be read. Other errors throw. */
  public Optional<Field> getIfAllowed(String path) {
    ApiResponse response = send(ApiRequest.get(path));
    return isReadable(response) ? Optional.of(Field.root(response.body())) : Optional.empty();
  }

  /**
   * Lists a collection, and returns false if it does not exist or may not be read. Other errors
   * throw.
   */
  public boolean listIfAllowed(String collection, Consumer<Field> each) {
    return isReadable(list(collection, "", each));
  }

  /** Sends a pod through admission without creating it. */
  public DryRun dryRun(String namespace, JsonNode pod) {
    ApiResponse response =
        send(ApiRequest.post(namespaced(namespace, "pods") + "?dryRun=All", pod));
    if (response.status() == HttpURLConnection.HTTP_NOT_FOUND) {
      return new DryRun(Json.object(), "there is no namespace " + namespace);
    }
    return new DryRun(response.body(), response.isOk() ? "" : response.wholeMessage());
  }

  private static boolean isReadable(ApiResponse response) {
    return response.status() != HttpURLConnection.HTTP_FORBIDDEN
        && response.status() != HttpURLConnection.HTTP_NOT_FOUND
        && response.orThrow().isOk();
  }
}
