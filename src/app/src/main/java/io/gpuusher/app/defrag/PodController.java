package io.gpuusher.app.defrag;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.client.ApiResponse;
import io.gpuusher.format.json.Json;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The ReplicaSet, StatefulSet or ReplicationController of a pod that is to move, as the API server
 * has it now.
 *
 * @param pod the pod that the controller is to replace
 */
record PodController(String kind, JsonNode json, LivePod pod) {
  private static final Map<String, String> COLLECTIONS =
      Map.of(
          "apps/v1 ReplicaSet", "/apis/apps/v1/namespaces/%s/replicasets/",
          "apps/v1 StatefulSet", "/apis/apps/v1/namespaces/%s/statefulsets/",
          "v1 ReplicationController", "/api/v1/namespaces/%s/replicationcontrollers/");

  /**
   * Reads the pod's controller. Throws {@link Stopped} if that would not replace the pod as it is.
   */
  static PodController of(ApiClient api, LivePod pod) {
    JsonNode owner = pod.controller();
    String kind = owner.path("kind").asString("");
    String collection = COLLECTIONS.get(owner.path("apiVersion").asString("") + " " + kind);
    if (collection == null) {
      throw new Stopped("it has no controller that is known to replace an evicted pod");
    }
    ApiResponse answer =
        api.send(
            ApiRequest.get(
                collection.formatted(pod.json().at("/metadata/namespace").asString())
                    + URLEncoder.encode(owner.path("name").asString(""), UTF_8)));
    if (!answer.isOk()) {
      throw new Stopped("its " + kind + " cannot be read: " + answer.message());
    }
    var controller = new PodController(kind, answer.body(), pod);
    controller.requireWillReplace();
    return controller;
  }

  private void requireWillReplace() {
    if (!json.at("/metadata/uid").equals(pod.controller().path("uid"))
        || json.path("metadata").has("deletionTimestamp")) {
      throw new Stopped("its " + kind + " has been deleted");
    }
    int wanted = json.at("/spec/replicas").asInt(1);
    if (json.at("/status/replicas").asInt(0) > wanted) {
      throw new Stopped("its " + kind + " is scaling down");
    }
    if (!kind.equals("StatefulSet")) {
      return;
    }
    if (!json.at("/status/updateRevision")
        .equals(pod.json().at("/metadata/labels/controller-revision-hash"))) {
      throw new Stopped("its StatefulSet has a newer revision, which an eviction could roll out");
    }
    if (!json.at("/spec/podManagementPolicy").asString("").equals("Parallel")
        && wanted > 1
        && json.at("/status/readyReplicas").asInt(0) < wanted) {
      throw new Stopped("its StatefulSet creates pods in order, and not all of them are ready");
    }
  }

  /** Returns a pod as the controller would create it, for a dry run. */
  ObjectNode newPod() {
    JsonNode template = json.at("/spec/template");
    ObjectNode copy = Json.object().put("apiVersion", "v1").put("kind", "Pod");
    ObjectNode metadata = copy.putObject("metadata").put("generateName", "defrag-");
    for (String map : List.of("labels", "annotations")) {
      template.path("metadata").optional(map).ifPresent(values -> metadata.set(map, values));
    }
    // Only a user who may update the controller's finalizers may set blockOwnerDeletion.
    metadata
        .putArray("ownerReferences")
        .add(((ObjectNode) pod.controller().deepCopy()).without("blockOwnerDeletion"));
    copy.set("spec", template.path("spec").deepCopy());
    // A StatefulSet adds a volume for each claim template, and the old pod has those volumes.
    Set<JsonNode> claimed =
        json.at("/spec/volumeClaimTemplates")
            .valueStream()
            .map(it -> it.at("/metadata/name"))
            .collect(Collectors.toSet());
    copy.withArray("/spec/volumes")
        .removeIf(volume -> claimed.contains(volume.path("name")))
        .addAll(
            pod.json()
                .at("/spec/volumes")
                .valueStream()
                .filter(volume -> claimed.contains(volume.path("name")))
                .toList());
    return copy;
  }

  /** Lists the controller's pods. */
  List<LivePod> pods(ApiClient api) {
    JsonNode labels =
        json.at(
            kind.equals("ReplicationController") ? "/spec/selector" : "/spec/selector/matchLabels");
    String selector =
        labels
            .propertyStream()
            .map(it -> it.getKey() + "=" + it.getValue().asString())
            .collect(joining(","));
    List<LivePod> pods = new ArrayList<>();
    api.list(
            ApiClient.namespaced(json.at("/metadata/namespace").asString(), "pods"),
            "labelSelector=" + URLEncoder.encode(selector, UTF_8),
            found -> pods.add(new LivePod(found.node())))
        .orThrow();
    pods.removeIf(it -> !it.controller().path("uid").equals(json.at("/metadata/uid")));
    return pods;
  }
}
