package io.gpuusher.controllers.failure;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.client.ApiResponse;
import io.gpuusher.core.failure.Failure;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.failure.Symptom;
import io.gpuusher.core.learning.AttributedFailure;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Json;
import java.net.HttpURLConnection;
import java.time.Duration;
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

/**
 * The requests about single pods that the failure controller and {@code usher doctor --probe} send.
 * None of them throws: a failed request yields no evidence, and has no effect.
 */
public final class PodRequests {
  private static final Logger LOG = LoggerFactory.getLogger(PodRequests.class);
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  private final ApiClient api;
  private final Set<String> refusedRights = ConcurrentHashMap.newKeySet();

  public PodRequests(KubernetesClient client) {
    this.api = new ApiClient(client).withTimeout(TIMEOUT);
  }

  /**
   * Reads the end of the container's log, and returns the failure with the symptom found there.
   * That symptom takes precedence over one from the termination message.
   */
  public CompletableFuture<Failure> withLog(Pod pod, Failure failure) {
    String query =
        "/log?tailLines=200&limitBytes=262144&container=%s&previous=%s"
            .formatted(failure.container(), failure.previous());
    return send(ApiRequest.get(pathOf(pod) + query), "get pods/log")
        .thenApply(log -> log.flatMap(Symptom::in).map(failure::showing).orElse(failure));
  }

  /**
   * Returns the failure of a pod that has no sandbox. It has a symptom if an Event of the kubelet
   * says that the runtime handler is missing, which the pod's status never shows.
   */
  public CompletableFuture<Failure> sandboxFailure(Pod pod, String handler) {
    String query =
        "events?limit=20&fieldSelector=reason%3DFailedCreatePodSandBox,involvedObject.uid%3D"
            + pod.uid();
    return send(ApiRequest.get(ApiClient.namespaced(pod.namespace(), query)), "list events")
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

  /**
   * Sets the pod's {@link GpuContainers#CONDITION}, from which the event stream derives its event.
   * Blocks.
   */
  public void record(AttributedFailure failure, Instant now) {
    ObjectNode patch = Json.object();
    patch.putObject("metadata").put("uid", failure.pod().uid());
    patch
        .putObject("status")
        .putArray("conditions")
        .addObject()
        .put("type", GpuContainers.CONDITION)
        .put("status", "True")
        .put("reason", failure.cause().name())
        .put("message", failure.container())
        .put("lastTransitionTime", now.truncatedTo(ChronoUnit.SECONDS).toString());
    send(ApiRequest.strategicPatch(pathOf(failure.pod()) + "/status", patch), "patch pods/status")
        .join();
  }

  /**
   * Evicts the pod, and blocks. Returns false if that failed, as when a disruption budget forbids
   * it or another pod has taken the name.
   */
  public boolean evict(Pod pod, boolean dryRun) {
    ObjectNode eviction = Json.object().put("apiVersion", "policy/v1").put("kind", "Eviction");
    eviction.putObject("metadata").put("name", pod.name());
    ObjectNode options = eviction.putObject("deleteOptions");
    options.putObject("preconditions").put("uid", pod.uid());
    if (dryRun) {
      options.putArray("dryRun").add("All");
    }
    return send(ApiRequest.post(pathOf(pod) + "/eviction", eviction), "create pods/eviction")
        .join()
        .isPresent();
  }

  private static String pathOf(Pod pod) {
    return ApiClient.namespaced(pod.namespace(), "pods/" + pod.name());
  }

  /**
   * Sends a request that needs the named RBAC right, and yields the text of a successful answer.
   */
  private CompletableFuture<Optional<String>> send(ApiRequest request, String right) {
    return api.sendAsync(request)
        .thenApply(response -> bodyOf(response, right))
        .exceptionally(failure -> Optional.empty())
        .completeOnTimeout(Optional.empty(), TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
  }

  private Optional<String> bodyOf(ApiResponse response, String right) {
    if (response.status() == HttpURLConnection.HTTP_FORBIDDEN && refusedRights.add(right)) {
      LOG.atWarn().addKeyValue("right", right).log("lacks a right that it needs for failed pods");
    }
    return response.isOk() ? Optional.of(response.text()) : Optional.empty();
  }
}
