package io.gpuusher.e2e.differential;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.format.json.Json;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Watches pods and keeps every version of each, in the API server's order, for {@link Rules} to
 * judge.
 */
final class History implements AutoCloseable {
  /**
   * A pod at one moment. Strings are empty for what is not set.
   *
   * @param order the pod's resource version
   * @param millis when the watch delivered this version
   * @param reason the reason of the PodScheduled condition
   * @param message the message of that condition
   */
  record Version(
      long order,
      long millis,
      String node,
      String nominated,
      String reason,
      String message,
      boolean gated,
      boolean deleted) {
    boolean isUnschedulable() {
      return node.isEmpty() && reason.equals("Unschedulable");
    }

    /**
     * Whether the scheduler wanted to preempt while Usher was dead. It tries that pod again only on
     * a cluster event, which Usher cannot cause. The manual names this limit, and runs count it.
     */
    boolean missedPreemptCall() {
      return isUnschedulable() && message.contains("/preempt");
    }

    /** Whether a scheduler has bound the pod or has found no node for it. */
    boolean isDecided() {
      return !node.isEmpty() || isUnschedulable();
    }
  }

  private final Map<String, List<Version>> versions = new HashMap<>();
  private final Stream<String> lines;
  private final CompletableFuture<Void> reading;

  /** Starts to watch now. */
  History(Stage stage) {
    String version =
        stage.api().get(Api.PODS + "?limit=1").at("/metadata/resourceVersion").asString();
    HttpRequest request =
        HttpRequest.newBuilder(
                URI.create(stage.plane().url() + Api.PODS + "?watch=1&resourceVersion=" + version))
            .header("Authorization", "Bearer " + stage.plane().adminToken())
            .build();
    lines =
        HttpClient.newBuilder()
            .sslContext(stage.sandbox().authority().sslContext())
            .version(HttpClient.Version.HTTP_1_1)
            .build()
            .sendAsync(request, HttpResponse.BodyHandlers.ofLines())
            .join()
            .body();
    reading =
        CompletableFuture.runAsync(
            () -> lines.forEach(this::add), task -> new Thread(task, "history").start());
  }

  static long nowMillis() {
    return System.nanoTime() / 1_000_000;
  }

  /** Returns a pod's versions, oldest first, or none if the watch has not shown the pod yet. */
  synchronized List<Version> of(String pod) {
    if (reading.isDone()) {
      reading.join();
      throw new IllegalStateException("the API server has ended the watch of pods");
    }
    return List.copyOf(versions.getOrDefault(pod, List.of()));
  }

  private void add(String line) {
    JsonNode event = Json.MAPPER.readTree(line);
    JsonNode pod = event.path("object");
    JsonNode condition =
        pod.at("/status/conditions")
            .valueStream()
            .filter(it -> it.path("type").asString().equals("PodScheduled"))
            .findFirst()
            .orElse(Json.object());
    var version =
        new Version(
            Long.parseLong(pod.at("/metadata/resourceVersion").asString()),
            nowMillis(),
            Stage.nodeOf(pod),
            pod.at("/status/nominatedNodeName").asString(""),
            condition.path("reason").asString(""),
            condition.path("message").asString(""),
            !pod.at("/spec/schedulingGates").isEmpty(),
            event.path("type").asString().equals("DELETED"));
    synchronized (this) {
      versions
          .computeIfAbsent(pod.at("/metadata/name").asString(), name -> new ArrayList<>())
          .add(version);
    }
  }

  @Override
  public void close() {
    lines.close();
  }
}
