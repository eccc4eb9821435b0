package io.gpuusher.app.defrag;

import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.client.ApiResponse;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.Json;
import java.net.HttpURLConnection;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads the JSON of a pod that {@code usher defrag --apply} is waiting for. */
record LivePod(JsonNode json) {
  /** The reasons for which a container waits that do not end without somebody's help. */
  private static final Set<String> STUCK =
      Set.of(
          "CrashLoopBackOff",
          "ImagePullBackOff",
          "InvalidImageName",
          "CreateContainerConfigError",
          "CreateContainerError");

  /** How far a pod has come. A successor must come as far as its predecessor had. */
  enum Stage {
    WAITING,
    BOUND,
    RUNNING,
    READY
  }

  /** Reads the pod anew. The result is empty if it is gone, even if another has taken its name. */
  static Optional<LivePod> read(ApiClient api, String path, String uid) {
    ApiResponse answer = api.send(ApiRequest.get(path));
    return answer.status() == HttpURLConnection.HTTP_NOT_FOUND
        ? Optional.empty()
        : Optional.of(new LivePod(answer.orThrow().body())).filter(it -> it.uid().equals(uid));
  }

  static Optional<LivePod> read(ApiClient api, Pod pod) {
    return read(api, pathOf(pod), pod.uid());
  }

  static String pathOf(Pod pod) {
    return ApiClient.namespaced(pod.namespace(), "pods/" + pod.name());
  }

  String uid() {
    return json.at("/metadata/uid").asString("");
  }

  String key() {
    return namespace() + "/" + json.at("/metadata/name").asString("");
  }

  String path() {
    return ApiClient.namespaced(namespace(), "pods/" + json.at("/metadata/name").asString(""));
  }

  String node() {
    return json.at("/spec/nodeName").asString("");
  }

  boolean isTerminating() {
    return json.path("metadata").has("deletionTimestamp");
  }

  /** Returns the reference to the pod's controller, or a missing node. */
  JsonNode controller() {
    return json.at("/metadata/ownerReferences")
        .valueStream()
        .filter(owner -> owner.path("controller").asBoolean(false))
        .findFirst()
        .orElse(Json.MAPPER.missingNode());
  }

  Stage stage() {
    if (node().isEmpty()) {
      return Stage.WAITING;
    }
    if (condition("Ready").path("status").asString("").equals("True")) {
      return Stage.READY;
    }
    return phase().equals("Running") ? Stage.RUNNING : Stage.BOUND;
  }

  /** Returns the scheduler's message if it has tried the pod and found no node. */
  Optional<String> unschedulable() {
    JsonNode scheduled = condition("PodScheduled");
    return scheduled.path("reason").asString("").equals("Unschedulable")
        ? Optional.of(Text.plain(scheduled.path("message").asString(""), 400))
        : Optional.empty();
  }

  /** Returns what is wrong if the pod has failed, cannot start, or has had a container crash. */
  Optional<String> trouble() {
    if (phase().equals("Failed")) {
      return Optional.of(Text.plain(json.at("/status/reason").asString("Failed"), 100));
    }
    return Stream.of("/status/initContainerStatuses", "/status/containerStatuses")
        .flatMap(list -> json.at(list).valueStream())
        .flatMap(container -> troubleOf(container).stream())
        .findFirst();
  }

  /** A container without a readiness probe is ready between its crashes, so past exits count. */
  private static Optional<String> troubleOf(JsonNode container) {
    String reason = container.at("/state/waiting/reason").asString("");
    if (STUCK.contains(reason)) {
      return Optional.of(reason);
    }
    return Stream.of("/state/terminated/exitCode", "/lastState/terminated/exitCode")
        .map(field -> container.at(field).asInt(0))
        .filter(code -> code != 0)
        .map(code -> "a container exited with code " + code)
        .findFirst();
  }

  private String namespace() {
    return json.at("/metadata/namespace").asString("");
  }

  private String phase() {
    return json.at("/status/phase").asString("");
  }

  private JsonNode condition(String type) {
    return json.at("/status/conditions")
        .valueStream()
        .filter(it -> it.path("type").asString("").equals(type))
        .findFirst()
        .orElse(Json.MAPPER.missingNode());
  }
}
