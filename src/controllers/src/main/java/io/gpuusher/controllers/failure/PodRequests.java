package io.gpuusher.controllers.failure;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.utils.URLUtils;
import io.gpuusher.core.failure.Failure;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.failure.Symptom;
import io.gpuusher.core.learning.AttributedFailure;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Json;
import java.net.HttpURLConnection;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** Asks the API server about one pod. A request that fails gives an empty answer. */
public final class PodRequests {
  private static final Logger LOG = LoggerFactory.getLogger(PodRequests.class);
  private static final int TIMEOUT_SECONDS = 3;

  private final KubernetesClient client;
  private final Set<String> refusedRights = ConcurrentHashMap.newKeySet();

  public PodRequests(KubernetesClient client) {
    this.client = client;
  }

  /** The failure with what the end of its log shows, which outweighs the termination message. */
  public CompletableFuture<Failure> withLog(Pod pod, Failure failure) {
    String query =
        "/log?tailLines=200&limitBytes=262144&container=%s&previous=%s"
            .formatted(failure.container(), failure.previous());
    return send(request(pod, "pods/" + pod.name() + query), "get pods/log")
        .thenApply(log -> log.flatMap(Symptom::in).map(failure::showing).orElse(failure));
  }

  /** A missing runtime handler, which shows only in an Event of the pod's kubelet. */
  public CompletableFuture<Failure> sandboxFailure(Pod pod, String handler) {
    String query =
        "events?limit=20&fieldSelector=reason%3DFailedCreatePodSandBox,involvedObject.uid%3D"
            + pod.uid();
    return send(request(pod, query), "list events")
        .thenApply(
            list ->
                list.stream()
                    .flatMap(text -> Json.readStored(text).get("items").items().stream())
                    .filter(event -> event.get("source").get("component").text().equals("kubelet"))
                    .map(event -> event.get("message").text())
                    .filter(message -> message.contains(handler))
                    .flatMap(message -> Symptom.inSandboxEvent(message).stream())
                    .findFirst())
        .thenApply(
            symptom ->
                Failure.beforeStart(
                    pod.spec().gpuContainers().get(0).name(),
                    Failure.Origin.KUBELET,
                    symptom.orElse(null)));
  }

  /** Blocks. Sets {@link GpuContainers#CONDITION}, from which the stream derives its event. */
  public void record(AttributedFailure blamed, Instant now) {
    ObjectNode patch = Json.object();
    patch.putObject("metadata").put("uid", blamed.pod().uid());
    patch
        .putObject("status")
        .putArray("conditions")
        .addObject()
        .put("type", GpuContainers.CONDITION)
        .put("status", "True")
        .put("reason", blamed.cause().name())
        .put("message", blamed.container())
        .put("lastTransitionTime", now.truncatedTo(ChronoUnit.SECONDS).toString());
    send(
            request(blamed.pod(), "pods/" + blamed.pod().name() + "/status")
                .patch("application/strategic-merge-patch+json", patch.toString()),
            "patch pods/status")
        .join();
  }

  /** Blocks. False where a disruption budget forbids it, or the pod has been replaced. */
  public boolean evict(Pod pod, boolean dryRun) {
    ObjectNode eviction = Json.object().put("apiVersion", "policy/v1").put("kind", "Eviction");
    eviction.putObject("metadata").put("name", pod.name());
    ObjectNode options = eviction.putObject("deleteOptions");
    options.putObject("preconditions").put("uid", pod.uid());
    if (dryRun) {
      options.putArray("dryRun").add("All");
    }
    return send(
            request(pod, "pods/" + pod.name() + "/eviction")
                .post("application/json", eviction.toString()),
            "create pods/eviction")
        .join()
        .isPresent();
  }

  private HttpRequest.Builder request(Pod pod, String path) {
    return client
        .getHttpClient()
        .newHttpRequestBuilder()
        .uri(
            URLUtils.join(client.getMasterUrl().toString(), "api/v1/namespaces", pod.namespace())
                + "/"
                + path)
        .timeout(TIMEOUT_SECONDS, TimeUnit.SECONDS);
  }

  private CompletableFuture<Optional<String>> send(HttpRequest.Builder request, String right) {
    return client
        .getHttpClient()
        .sendAsync(request.build(), String.class)
        .thenApply(response -> bodyOf(response, right))
        .exceptionally(failure -> Optional.empty())
        .completeOnTimeout(Optional.empty(), TIMEOUT_SECONDS, TimeUnit.SECONDS);
  }

  private Optional<String> bodyOf(HttpResponse<String> response, String right) {
    if (response.code() == HttpURLConnection.HTTP_FORBIDDEN && refusedRights.add(right)) {
      LOG.atWarn().addKeyValue("right", right).log("lacks a right that it needs for failed pods");
    }
    return response.isSuccessful() ? Optional.ofNullable(response.body()) : Optional.empty();
  }
}
