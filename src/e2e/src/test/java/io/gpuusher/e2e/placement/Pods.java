package io.gpuusher.e2e.placement;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Pods that these tests submit, and what they read of them. */
final class Pods {
  private static final String UNBOUND = Api.PODS + "?fieldSelector=spec.nodeName%3D";

  private Pods() {}

  static PodJson linkedPair(String name) {
    return PodJson.of(name, 2).needs("interconnect", "nvlink");
  }

  static PodJson on(String node, String name, int gpus) {
    return PodJson.of(name, gpus).spec("nodeName: " + node);
  }

  static PodJson preferring(String node, PodJson pod) {
    return pod.spec(
        """
        affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1,
          preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}}]}}"""
            .formatted(node));
  }

  static String name(JsonNode pod) {
    return pod.at("/metadata/name").asString();
  }

  static int gpus(JsonNode pod) {
    return Integer.parseInt(
        pod.at("/spec/containers/0/resources/limits/nvidia.com~1gpu").asString());
  }

  /** Returns the scheduler's message on an Unschedulable pod. */
  static String message(JsonNode pod) {
    return pod.at("/status/conditions")
        .valueStream()
        .filter(it -> it.path("reason").asString("").equals("Unschedulable"))
        .map(it -> it.path("message").asString())
        .findFirst()
        .orElse("");
  }

  static String message(Stage stage, String pod) {
    return message(stage.api().get(Api.PODS + "/" + pod));
  }

  /** Creates the pods at once, and returns all pods when their scheduling has settled. */
  static List<JsonNode> burst(Stage stage, List<PodJson> pods) {
    stage.api().createAll(Api.PODS, pods.stream().map(PodJson::json).toList());
    return settled(stage);
  }

  static List<JsonNode> settled(Stage stage) {
    Wait.until(
        "every pod is bound or refused",
        () -> stage.api().list(UNBOUND).stream().allMatch(Pods::isRefused));
    return stage.api().list(Api.PODS);
  }

  /** Waits until Usher's metrics count this many placed pods. */
  static void awaitPlaced(Stage stage, int pods) {
    Wait.until(
        "Usher sees " + pods + " pods placed",
        () -> stage.usher().metric("usher_pods", "state=\"placed\"") == pods);
  }

  private static boolean isRefused(JsonNode pod) {
    return !message(pod).isEmpty() && !message(pod).contains("NodeReserved");
  }
}
