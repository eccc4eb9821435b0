package io.gpuusher.e2e.bench;

import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.e2e.stage.PodJson;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds the benchmarks' pods, with the environment, probes and volumes that make real pods large.
 */
final class Pods {
  /** How many different waiting pods there are. */
  static final int SHAPES = 40;

  private static final int[] GPUS = {1, 1, 1, 2, 1, 1, 2, 4};
  private static final List<String> IMAGES =
      List.of(
          "nvidia/cuda:12.2.0-runtime-ubuntu22.04",
          "example/trainer:2.1-cu118",
          "example/server:1.4-cuda12.8.1",
          "example/plain:3");
  private static final List<Map<String, String>> NEEDS =
      List.of(
          Map.of(),
          Map.of("gpu-usher.io/features", "bf16"),
          Map.of(),
          Map.of("gpu-usher.io/min-gpu-memory", "40G"),
          Map.of("gpu-usher.io/cuda-archs", "8.0;9.0+PTX"));

  private static final String NO_NEEDS =
      NeedsJson.annotation(new Needs(List.of(), Mode.ENFORCE, ""));

  private Pods() {}

  /** Returns a pending pod as its author wrote it, before admission. */
  static ObjectNode waiting(int shape) {
    ObjectNode pod =
        pod(
            "shape-" + shape,
            GPUS[shape % GPUS.length],
            IMAGES.get(shape / 3 % IMAGES.size()),
            shape);
    NEEDS.get(shape % NEEDS.size()).forEach(pod.withObject("/metadata/annotations")::put);
    return pod;
  }

  /**
   * Returns a bound pod. It carries a needs record, because the service would post an Event on a
   * pod that bypassed the webhook.
   */
  static ObjectNode bound(String name, int gpus, int node) {
    ObjectNode pod = pod(name, gpus, IMAGES.get(node % 2), node);
    pod.withObject("/spec").put("nodeName", Nodes.name(node));
    pod.withObject("/metadata/annotations").put(NeedsJson.ANNOTATION, NO_NEEDS);
    return pod;
  }

  /**
   * Returns a bound pod without environment, probes or volumes, which the API server stores faster.
   */
  static ObjectNode small(String name, int node) {
    ObjectNode pod = bound(name, 1, node);
    pod.withObject("/spec").remove("volumes");
    pod.withObject("/spec/containers/0").retain("name", "image", "resources");
    return pod;
  }

  static ObjectNode renamed(JsonNode pod, String name) {
    ObjectNode copy = (ObjectNode) pod.deepCopy();
    copy.withObject("/metadata")
        .put("name", name)
        .remove(List.of("uid", "namespace", "managedFields", "creationTimestamp"));
    return copy;
  }

  private static ObjectNode pod(String name, int gpus, String image, int variety) {
    PodJson built =
        PodJson.of(name, gpus)
            .image(image)
            .label("app.kubernetes.io/name", "model-" + variety % 200)
            .label("team", "team-" + variety % 20)
            .args("--model=/models/" + name, "--run=" + Review.BLANK)
            .limit("cpu", gpus > 0 ? "" + gpus * (2 + variety % 3 * 4) : "100m")
            .limit("memory", gpus > 0 ? gpus * 32 + "Gi" : "256Mi");
    for (int index = 0; index < 16; index++) {
      built.env("SERVICE_SETTING_" + index, "https://" + name + ".example.com/setting/" + index);
    }
    ObjectNode pod = built.json();
    ObjectNode container = pod.withObject("/spec/containers/0");
    container.withObject("/readinessProbe/httpGet").put("path", "/health").put("port", 8000);
    ArrayNode volumes = pod.withArray("/spec/volumes");
    ArrayNode mounts = container.putArray("volumeMounts");
    for (String volume : List.of("models", "cache", "shm")) {
      volumes.addObject().put("name", volume).putObject("emptyDir");
      mounts.addObject().put("name", volume).put("mountPath", "/" + volume);
    }
    return pod;
  }
}
