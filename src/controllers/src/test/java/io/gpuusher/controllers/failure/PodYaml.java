package io.gpuusher.controllers.failure;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import java.time.Instant;

/** Builds a pod with one GPU as the API server shows it, and reads it with the real decoder. */
final class PodYaml {
  private final String name;
  private String namespace = "team";
  private String metadata = "";
  private String image = "example.test/app:1";
  private String container = "";
  private String spec = "";
  private String node = "";
  private String status = "";

  private PodYaml(String name) {
    this.name = name;
  }

  static PodYaml pod(String name) {
    return new PodYaml(name);
  }

  PodYaml in(String value) {
    namespace = value;
    return this;
  }

  PodYaml ownedBy(String kind, String owner) {
    metadata += ", ownerReferences: [{kind: %s, name: %s, uid: %<s}]".formatted(kind, owner);
    return this;
  }

  PodYaml ofDeployment(String deployment, String revision) {
    metadata += ", labels: {pod-template-hash: " + revision + "}";
    return ownedBy("ReplicaSet", deployment + "-" + revision);
  }

  PodYaml created(Instant time) {
    metadata += ", creationTimestamp: '" + time + "'";
    return this;
  }

  PodYaml deleted(Instant time) {
    metadata += ", deletionTimestamp: '" + time + "'";
    return this;
  }

  PodYaml image(String value) {
    image = value;
    return this;
  }

  /** Further fields of the container. */
  PodYaml container(String yaml) {
    container += ", " + yaml;
    return this;
  }

  /** Further fields of the spec. */
  PodYaml spec(String yaml) {
    spec += ", " + yaml;
    return this;
  }

  PodYaml on(String value) {
    node = value;
    return this;
  }

  PodYaml status(String yaml) {
    status = yaml;
    return this;
  }

  PodYaml readySince(Instant time) {
    return status(
        "phase: Running, containerStatuses: [{name: main, ready: true, state: {running: {startedAt: '%s'}}}]"
            .formatted(time));
  }

  PodYaml succeeded(Instant time) {
    return status(
        "phase: Succeeded, containerStatuses: [{name: main, state: %s}]"
            .formatted(terminated(0, "Completed", time, "")));
  }

  /** Gives the pod a container that has crashed and waits for its restart. */
  PodYaml crashed(Instant time, String message) {
    return status(
        "phase: Running, containerStatuses: [{name: main, state: {waiting: {}}, lastState: %s}]"
            .formatted(terminated(1, "Error", time, message)));
  }

  /** Gives the pod a container that the runtime could not start. */
  PodYaml failedToStart(Instant time, String message) {
    return status(
        "phase: Failed, containerStatuses: [{name: main, state: %s}]"
            .formatted(terminated(128, "StartError", time, message)));
  }

  static String terminated(int exitCode, String reason, Instant time, String message) {
    return "{terminated: {exitCode: %d, reason: %s, startedAt: '%s', finishedAt: '%s', message: %s}}"
        .formatted(
            exitCode, reason, time.minusSeconds(3), time, Json.MAPPER.writeValueAsString(message));
  }

  String yaml() {
    return """
        metadata: {namespace: %s, name: %s, uid: uid-%<s%s}
        spec: {nodeName: '%s', containers: [{name: main, image: '%s', resources: {limits: {nvidia.com/gpu: 1}}%s}]%s}
        status: {%s}
        """
        .formatted(namespace, name, metadata, node, image, container, spec, status);
  }

  Pod read() {
    return Decoders.defaults().pods().decode(Documents.parse(yaml()).get(0).root());
  }
}
