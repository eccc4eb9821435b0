package io.gpuusher.app.reschedule;

import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Copies the tolerations of deleted pods to their successors, the pods that controllers create to
 * replace them. Without the webhook a new pod has only its template's tolerations, so the taint on
 * GPU nodes would keep it pending. Kubernetes allows adding tolerations to an existing pod.
 */
final class Successors {
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final Duration POLL = Duration.ofMillis(500);

  private final ApiClient api;

  /**
   * The UIDs of pods that need no further work, by the API path of their namespace's pods. They
   * either existed before the deletions or have been handled.
   */
  private final Map<String, Set<String>> known = new HashMap<>();

  /** The deleted pods that have no successor yet, by the UID of their controller. */
  private final Map<String, List<WaitingPod>> deleted = new HashMap<>();

  Successors(ApiClient api) {
    this.api = api;
  }

  /**
   * Records the pods that exist in this pod's namespace. Call this before the deletion, so that the
   * successor can be distinguished from them.
   */
  void rememberNeighboursOf(WaitingPod pod) {
    known.computeIfAbsent(
        pod.collection(),
        path -> new HashSet<>(podsAt(path).stream().map(it -> it.metadata("uid")).toList()));
  }

  void expectFor(WaitingPod pod) {
    pod.controller()
        .ifPresent(it -> deleted.computeIfAbsent(it.uid(), uid -> new ArrayList<>()).add(pod));
  }

  /** Returns once each deleted pod has a successor. Throws if some have none in time. */
  void await() throws IOException, InterruptedException {
    long start = System.nanoTime();
    while (!deleted.isEmpty() && System.nanoTime() - start < PATIENCE.toNanos()) {
      Thread.sleep(POLL.toMillis());
      for (Map.Entry<String, Set<String>> namespace : known.entrySet()) {
        for (WaitingPod pod : podsAt(namespace.getKey())) {
          if (!namespace.getValue().contains(pod.metadata("uid")) && serve(pod)) {
            namespace.getValue().add(pod.metadata("uid"));
          }
        }
      }
    }
    List<String> missing =
        deleted.values().stream().flatMap(List::stream).map(WaitingPod::title).sorted().toList();
    deleted.clear();
    known.clear();
    if (!missing.isEmpty()) {
      throw new IOException(
          "no pod has come in place of "
              + String.join(", ", missing)
              + "; see the Events of their controllers");
    }
  }

  /**
   * Gives a new pod its predecessor's tolerations, if it is a successor. Returns false if the pod
   * changed meanwhile and has to be read again.
   */
  private boolean serve(WaitingPod pod) throws IOException {
    String controller = pod.controller().map(WaitingPod.Controller::uid).orElse("");
    List<WaitingPod> predecessors = deleted.get(controller);
    if (predecessors == null) {
      return true;
    }
    if (!pod.passedTheWebhook() && !tolerateAs(predecessors.get(0), pod)) {
      return false;
    }
    predecessors.remove(0);
    if (predecessors.isEmpty()) {
      deleted.remove(controller);
    }
    return true;
  }

  private boolean tolerateAs(WaitingPod predecessor, WaitingPod pod) throws IOException {
    List<JsonNode> own = pod.tolerations();
    List<JsonNode> missing =
        predecessor.tolerations().stream().filter(it -> !own.contains(it)).toList();
    if (missing.isEmpty()) {
      return true;
    }
    ObjectNode change = Json.object();
    change.putObject("metadata").put("resourceVersion", pod.metadata("resourceVersion"));
    ArrayNode tolerations = change.withArray("/spec/tolerations");
    tolerations.addAll(own).addAll(missing);
    return Rescheduler.succeeds(api.send(ApiRequest.mergePatch(pod.path(), change)));
  }

  private List<WaitingPod> podsAt(String path) {
    return ApiObjects.list(api, path, "").stream().map(WaitingPod::new).toList();
  }
}
