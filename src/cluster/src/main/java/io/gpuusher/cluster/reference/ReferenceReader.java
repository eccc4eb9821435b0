package io.gpuusher.cluster.reference;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.client.ApiResponse;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Gets the objects that a pod refers to from the API server, for the webhook. It never lists or
 * watches them, and keeps none: a ConfigMap that is edited before a rollout counts at once.
 */
public final class ReferenceReader implements ReferenceSource {
  private static final Logger LOG = LoggerFactory.getLogger(ReferenceReader.class);

  /**
   * How long to wait for the objects. This lets the webhook answer within two seconds, as it does
   * for an image look-up.
   */
  private static final Duration PATIENCE = Duration.ofMillis(1800);

  /**
   * Bounds memory, since each answer may be a megabyte. Beyond this limit, a pod is admitted
   * without reading the objects.
   */
  private static final int MAX_OPEN_REQUESTS = 32;

  private final ApiClient api;

  /** The requests in flight by path, so that the pods of one burst share a request. */
  private final Map<String, CompletableFuture<Optional<JsonNode>>> open = new ConcurrentHashMap<>();

  private final AtomicBoolean warned = new AtomicBoolean();

  public ReferenceReader(KubernetesClient client) {
    this.api = new ApiClient(client, PATIENCE, ReferencedObjects.FIELDS);
  }

  /**
   * Fetches the objects without blocking. The future never fails, and completes within {@link
   * #PATIENCE} with those that have arrived.
   */
  @Override
  public CompletableFuture<ReferencedObjects> read(String namespace, List<Reference> references) {
    Map<String, JsonNode> found = new ConcurrentHashMap<>();
    CompletableFuture<?>[] requests =
        references.stream()
            .map(
                it ->
                    get(it.pathIn(namespace))
                        .thenAccept(
                            object -> object.ifPresent(value -> found.put(it.key(), value))))
            .toArray(CompletableFuture<?>[]::new);
    return CompletableFuture.allOf(requests)
        .completeOnTimeout(null, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
        .thenApply(done -> new ReferencedObjects(Map.copyOf(found)));
  }

  private CompletableFuture<Optional<JsonNode>> get(String path) {
    var reply = new CompletableFuture<Optional<JsonNode>>();
    CompletableFuture<Optional<JsonNode>> shared =
        open.size() < MAX_OPEN_REQUESTS
            ? open.putIfAbsent(path, reply)
            : open.getOrDefault(path, CompletableFuture.completedFuture(Optional.empty()));
    if (shared != null) {
      return shared;
    }
    var unused =
        api.sendAsync(ApiRequest.get(path))
            .thenApply(response -> decode(path, response))
            .orTimeout(2 * PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
            .whenComplete(
                (object, failure) -> {
                  open.remove(path);
                  reply.complete(failure == null ? object : Optional.empty());
                });
    return reply;
  }

  private Optional<JsonNode> decode(String path, ApiResponse response) {
    if (response.status() == HttpURLConnection.HTTP_FORBIDDEN && !warned.getAndSet(true)) {
      LOG.atWarn()
          .addKeyValue("path", path)
          .log(
              "the service may not get what a GPU pod refers to, so it cannot size such pods; grant the right, or set readConfigMaps: false");
    }
    return response.isOk() ? Optional.of(response.body()) : Optional.empty();
  }
}
