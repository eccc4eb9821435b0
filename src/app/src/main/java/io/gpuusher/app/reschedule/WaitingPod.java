package io.gpuusher.app.reschedule;

import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A pod as the API server has it, which is unbound unless it is the successor of a waiting one. */
record WaitingPod(JsonNode json) {
  /** A Job counts the end of a pod only while that has this finalizer. */
  static final String JOB_TRACKING = "batch.kubernetes.io/job-tracking";

  /** The annotations in which the service keeps what it found out about one pod. */
  private static final String STATUS_PREFIX = "status.gpu-usher.io/";

  /** The controllers that are known to replace a deleted pod, with their collections. */
  private static final Map<String, String> REPLACING =
      Map.of(
          "apps/v1 ReplicaSet", "/apis/apps/v1/namespaces/%s/replicasets/",
          "apps/v1 StatefulSet", "/apis/apps/v1/namespaces/%s/statefulsets/",
          "apps/v1 DaemonSet", "/apis/apps/v1/namespaces/%s/daemonsets/",
          "batch/v1 Job", "/apis/batch/v1/namespaces/%s/jobs/",
          "v1 ReplicationController", "/api/v1/namespaces/%s/replicationcontrollers/");

  /**
   * The owner that manages a pod.
   *
   * @param path empty for a kind that is not known to replace its pods
   */
  record Controller(String uid, String title, Optional<String> path) {}

  String metadata(String key) {
    return json.path("metadata").path(key).asString("");
  }

  String title() {
    return metadata("namespace") + "/" + metadata("name");
  }

  String collection() {
    return "/api/v1/namespaces/" + metadata("namespace") + "/pods";
  }

  String path() {
    return collection() + "/" + metadata("name");
  }

  Optional<Controller> controller() {
    return json.at("/metadata/ownerReferences")
        .valueStream()
        .filter(owner -> owner.path("controller").asBoolean(false))
        .findFirst()
        .map(
            owner -> {
              String kind = owner.path("kind").asString("");
              String name = owner.path("name").asString("");
              return new Controller(
                  owner.path("uid").asString(""),
                  Text.plain(kind + " " + name, 300),
                  Optional.ofNullable(
                          REPLACING.get(owner.path("apiVersion").asString("") + " " + kind))
                      .filter(collection -> name.matches("[a-z0-9][-a-z0-9.]*"))
                      .map(collection -> collection.formatted(metadata("namespace")) + name));
            });
  }

  List<String> finalizers() {
    return json.at("/metadata/finalizers").valueStream().map(JsonNode::asString).toList();
  }

  List<String> finalizersButJobTracking() {
    return finalizers().stream().filter(name -> !name.equals(JOB_TRACKING)).toList();
  }

  /** Such a claim has to go with the pod, or it would be in the way of the copy's own. */
  boolean hasGeneratedClaims() {
    return json.at("/spec/volumes").valueStream().anyMatch(volume -> volume.has("ephemeral"))
        || json.at("/spec/resourceClaims")
            .valueStream()
            .anyMatch(claim -> claim.has("resourceClaimTemplateName"));
  }

  String scheduler() {
    return json.at("/spec/schedulerName").asString("");
  }

  List<JsonNode> tolerations() {
    return json.at("/spec/tolerations").valueStream().toList();
  }

  boolean passedTheWebhook() {
    return json.at("/metadata/annotations").has(NeedsJson.ANNOTATION)
        || json.at("/metadata/labels").has(NeedsJson.OMITTED_LABEL);
  }

  /** The runtime class that the webhook gave the pod, if any. */
  Optional<String> addedRuntimeClass() {
    return json.at("/spec/runtimeClassName")
        .stringValueOpt()
        .filter(name -> json.at("/metadata/labels").has(Mutation.CLASS_ADDED_LABEL));
  }

  /** The pod without the node affinity that Usher added. Empty if that cannot be told apart. */
  Optional<JsonNode> withAuthoredAffinity() {
    // Only the mode enforce adds affinity. The needs record begins with its version and mode.
    String needs = json.at("/metadata/annotations").path(NeedsJson.ANNOTATION).asString("");
    boolean mayHaveOurs =
        needs.isEmpty() ? passedTheWebhook() : needs.contains("\"mode\":\"enforce\"");
    return mayHaveOurs ? AuthoredAffinity.ofPod(json) : Optional.of(json);
  }

  /**
   * The same pod without what could keep it waiting: Usher's affinity, and the scheduler {@code
   * from}. It keeps its runtime class and tolerations.
   */
  ObjectNode copy(String from) {
    JsonNode authored = withAuthoredAffinity().orElse(json);
    ObjectNode copy = Json.object().put("apiVersion", "v1").put("kind", "Pod");
    ObjectNode metadata = copy.putObject("metadata").setAll((ObjectNode) authored.get("metadata"));
    metadata.remove(List.of("uid", "resourceVersion", "managedFields"));
    ObjectNode annotations = metadata.putObject("annotations");
    authored
        .at("/metadata/annotations")
        .propertyStream()
        .filter(annotation -> !annotation.getKey().startsWith(STATUS_PREFIX))
        .forEach(annotation -> annotations.set(annotation.getKey(), annotation.getValue()));
    ObjectNode spec = copy.putObject("spec").setAll((ObjectNode) authored.get("spec"));
    // Admission works these out again, and refuses a pod that brings other values.
    spec.remove(List.of("priority", "preemptionPolicy", "overhead", "ephemeralContainers"));
    if (scheduler().equals(from)) {
      spec.put("schedulerName", PodSpec.DEFAULT_SCHEDULER);
    }
    return copy;
  }
}
