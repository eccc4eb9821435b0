package io.gpuusher.events.transition;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.Json;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The fields that identify a pod in every event. They are stored, so that a release can still be
 * reported after the pod is gone.
 */
record PodIdentity(
    String namespace,
    String name,
    String uid,
    Pod.@Nullable Owner owner,
    @Nullable String deployment,
    Map<String, String> labels,
    Map<String, Long> resources) {

  private static final int LONGEST_NAME = 253;

  /**
   * Reads a pod's identity. A namespace's label takes precedence over the pod's own, because any
   * author can label a pod and could otherwise bill another team.
   */
  static PodIdentity of(
      Pod pod,
      Map<String, Long> resources,
      Map<String, String> namespaceLabels,
      List<String> labelKeys) {
    Map<String, String> labels = new HashMap<>();
    for (String key : labelKeys) {
      String value = namespaceLabels.getOrDefault(key, pod.labels().get(key));
      if (value != null) {
        labels.put(key, value);
      }
    }
    return new PodIdentity(
        pod.namespace(),
        pod.name(),
        pod.uid(),
        ownerOf(pod),
        deploymentOf(pod),
        Map.copyOf(labels),
        resources);
  }

  PodIdentity withResources(Map<String, Long> changed) {
    return new PodIdentity(namespace, name, uid, owner, deployment, labels, changed);
  }

  /**
   * Returns the owner with its fields shortened. The API server does not validate an owner
   * reference, so it can be as large as the pod.
   */
  private static Pod.@Nullable Owner ownerOf(Pod pod) {
    Pod.Owner owner = pod.owner();
    return owner == null
        ? null
        : new Pod.Owner(
            Text.plain(owner.kind(), LONGEST_NAME),
            Text.plain(owner.name(), LONGEST_NAME),
            Text.plain(owner.uid(), LONGEST_NAME));
  }

  /** A Deployment names its ReplicaSets after itself and the template's hash. */
  private static @Nullable String deploymentOf(Pod pod) {
    Pod.Owner owner = ownerOf(pod);
    String hash = pod.labels().get("pod-template-hash");
    if (owner == null || hash == null || !owner.kind().equals("ReplicaSet")) {
      return null;
    }
    String name = owner.name();
    return name.endsWith("-" + hash) ? name.substring(0, name.lastIndexOf("-" + hash)) : null;
  }

  long gpus() {
    return resources.values().stream().mapToLong(Long::longValue).sum();
  }

  /** Returns the pod's GPU resource or, if it has several, the first by name. */
  String resource() {
    return Collections.min(resources.keySet());
  }

  ObjectNode toJson() {
    ObjectNode json = Json.object();
    json.putObject("pod").put("namespace", namespace).put("name", name).put("uid", uid);
    json.put("gpus", gpus()).put("resource", resource());
    ObjectNode amounts = json.putObject("resources");
    new TreeMap<>(resources).forEach(amounts::put);
    if (owner == null) {
      json.putNull("owner").putNull("workload");
    } else {
      json.putObject("owner")
          .put("kind", owner.kind())
          .put("name", owner.name())
          .put("uid", owner.uid());
      json.putObject("workload")
          .put("kind", deployment == null ? owner.kind() : "Deployment")
          .put("name", deployment == null ? owner.name() : deployment);
    }
    ObjectNode chosen = json.putObject("labels");
    new TreeMap<>(labels).forEach(chosen::put);
    return json;
  }

  static PodIdentity fromJson(JsonNode json) {
    JsonNode pod = json.required("pod");
    JsonNode owner = json.path("owner");
    Map<String, String> labels = new HashMap<>();
    json.path("labels").forEachEntry((key, value) -> labels.put(key.intern(), value.asString()));
    Map<String, Long> resources = new HashMap<>();
    json.path("resources")
        .forEachEntry((key, value) -> resources.put(key.intern(), value.asLong()));
    if (resources.isEmpty()) {
      throw new IllegalArgumentException("a GPU pod has no resources");
    }
    boolean viaReplicaSet = !json.path("workload").path("kind").equals(owner.path("kind"));
    return new PodIdentity(
        pod.required("namespace").asString().intern(),
        pod.required("name").asString(),
        pod.required("uid").asString(),
        owner.isObject()
            ? new Pod.Owner(
                owner.required("kind").asString().intern(),
                owner.required("name").asString().intern(),
                owner.required("uid").asString().intern())
            : null,
        viaReplicaSet ? json.path("workload").required("name").asString().intern() : null,
        Map.copyOf(labels),
        Map.copyOf(resources));
  }
}
