package io.gpuusher.e2e.bench;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds the webhook and extender requests that Kubernetes sends for each shape of pod. The pods go
 * through the real API server and webhook once, so that every measured server gets the same pods,
 * affinity included.
 */
final class Calls {
  private final Api api;
  private final List<JsonNode> written;
  private final List<JsonNode> admitted;

  Calls(Stage stage) {
    api = stage.api();
    written = dryRuns();
    stage.registerWebhook();
    admitted = dryRuns();
    api.delete(Stage.WEBHOOK);
    Wait.until(
        "the webhook is no longer called", () -> !dryRun(0).path("spec").has("runtimeClassName"));
  }

  /** A review for each shape, with the defaults and managed fields that the API server adds. */
  List<byte[]> reviews() {
    return written.stream()
        .map(
            pod -> {
              ObjectNode review =
                  Json.object()
                      .put("apiVersion", "admission.k8s.io/v1")
                      .put("kind", "AdmissionReview");
              ObjectNode request =
                  review
                      .putObject("request")
                      .put("uid", UUID.randomUUID().toString())
                      .put("operation", "CREATE")
                      .put("namespace", "default");
              request.putObject("kind").put("group", "").put("version", "v1").put("kind", "Pod");
              request.set("object", pod);
              return Bulk.bytes(review);
            })
        .toList();
  }

  /** Returns an extender request for each shape of pod, with this many candidate nodes. */
  List<byte[]> offers(int nodes) {
    return admitted.stream().map(pod -> offer(pod, 0, nodes)).toList();
  }

  static byte[] offer(JsonNode pod, int firstNode, int nodes) {
    ObjectNode call = Json.object().set("Pod", pod.deepCopy());
    call.withObject("/Pod/metadata").remove("managedFields");
    ArrayNode names = call.putNull("Nodes").putArray("NodeNames");
    IntStream.range(firstNode, firstNode + nodes).mapToObj(Nodes::name).forEach(names::add);
    return Bulk.bytes(call);
  }

  private List<JsonNode> dryRuns() {
    return IntStream.range(0, Pods.SHAPES).mapToObj(this::dryRun).toList();
  }

  private JsonNode dryRun(int shape) {
    return api.create(Api.PODS + "?dryRun=All", Pods.waiting(shape));
  }
}
