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

/**
 * Wraps the JSON of a pod that {@code usher reschedule} works on: a pending pod, or a pod that may
 * have replaced one.
 */
record WaitingPod(JsonNode json) {
  /** A Job counts a pod's success or failure only while the pod has this finalizer. */
  static final String JOB_TRACKING = "batch.kubernetes.io/job-tracking";

  /** The prefix of the annotations that the service writes. A copy must not inherit them. */
  private static final String STATUS_PREFIX = "status.gpu-usher.io/";

  /** The kinds of controller that are known to replace a deleted pod, with their API paths. */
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
   * @param path the owner's API path; empty for a kind that is not known to replace its pods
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

  /**
   * Returns whether Kubernetes generates volume or resource claims for the pod. Such claims have to
   * be deleted with the pod, or they would conflict with the copy's own.
   */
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

  /**
   * Returns the pod without the node affinity that Usher added, or empty if that cannot be
   * separated from the author's.
   */
  Optional<JsonNode> withAuthoredAffinity() {
    // Only the mode enforce adds affinity.
    String needs = json.at("/metadata/annotations").path(NeedsJson.ANNOTATION).asString("");
    boolean mayHaveOurs = needs.isEmpty() ? passedTheWebhook() : NeedsJson.saysEnforced(needs);
    return mayHaveOurs ? AuthoredAffinity.ofPod(json) : Optional.of(json);
  }

  /**
   * Returns a new pod object without what could keep this pod pending: Usher's affinity, and the
   * scheduler name {@code from}. The copy keeps the runtime class and the tolerations.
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
    // Admission computes the first three fields and refuses other values, and a new pod may not
    // have ephemeral containers.
    spec.remove(List.of("priority", "preemptionPolicy", "overhead", "ephemeralContainers"));
    if (scheduler().equals(from)) {
      spec.put("schedulerName", PodSpec.DEFAULT_SCHEDULER);
    }
    return copy;
  }
}
