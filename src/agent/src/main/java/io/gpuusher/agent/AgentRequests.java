package io.gpuusher.agent;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.cluster.decode.NodeDecoder;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The four requests that the agent sends to the API server. They use plain JSON, because fabric8's
 * typed models would take more memory than the rest of the agent.
 */
final class AgentRequests {
  private static final String WHOLE = "application/json";
  private static final String AS = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata";
  private static final int TIMEOUT_SECONDS = 10;
  private static final Fields READ =
      Fields.of("message")
          .and("metadata", Fields.of("name", "uid", "labels", "annotations"))
          .and("status", Fields.of("capacity", "allocatable"))
          .and("items", Fields.of().and("metadata", Fields.of("namespace", "name", "uid")));

  /**
   * The agent's Node, as last read or written.
   *
   * @param wantedLabels the {@link AgentLabels} that follow from its annotations and its status
   */
  record NodeMetadata(
      String uid,
      Map<String, String> annotations,
      Map<String, String> labels,
      Map<String, String> wantedLabels) {}

  /** The API server answered, and said no. */
  static final class Refused extends IOException {
    private final int status;

    Refused(int status, String message) {
      super(message);
      this.status = status;
    }

    int status() {
      return status;
    }
  }

  private final KubernetesClient client;
  private final AgentLease lease;

  AgentRequests(KubernetesClient client, AgentLease lease) {
    this.client = client;
    this.lease = lease;
  }

  NodeMetadata node() throws IOException, InterruptedException {
    return metadata(send(request("api/v1/nodes/" + lease.node(), WHOLE)));
  }

  /** Merges entries into the Node's "annotations" or "labels". A null value removes an entry. */
  NodeMetadata patch(String field, ObjectNode entries) throws IOException, InterruptedException {
    ObjectNode patch = Json.object();
    patch.putObject("metadata").set(field, entries);
    return metadata(
        send(
            request("api/v1/nodes/" + lease.node(), WHOLE)
                .patch("application/merge-patch+json", patch.toString())));
  }

  void renewLease(String nodeUid) throws IOException, InterruptedException {
    String path =
        "apis/coordination.k8s.io/v1/namespaces/%s/leases/%s?fieldManager=gpu-usher&force=true"
            .formatted(lease.namespace(), lease.name());
    send(
        request(path, AS)
            .patch(
                "application/apply-patch+yaml", lease.renewed(nodeUid, Instant.now()).toString()));
  }

  /**
   * Returns the UIDs of this node's pods by {@code namespace/name}. The list is served from the API
   * server's cache, so that the agents of a large cluster put no load on etcd.
   */
  Map<String, String> podUids() throws IOException, InterruptedException {
    String path = "api/v1/pods?resourceVersion=0&fieldSelector=spec.nodeName%3D" + lease.node();
    var uids = new HashMap<String, String>();
    for (JsonNode pod : send(request(path, AS + "List")).path("items")) {
      uids.put(
          text(pod, "/metadata/namespace") + "/" + text(pod, "/metadata/name"),
          text(pod, "/metadata/uid"));
    }
    return uids;
  }

  private HttpRequest.Builder request(String path, String accept) {
    return client
        .getHttpClient()
        .newHttpRequestBuilder()
        .uri(client.getMasterUrl() + path)
        .header("Accept", accept)
        .timeout(TIMEOUT_SECONDS, TimeUnit.SECONDS);
  }

  private JsonNode send(HttpRequest.Builder request) throws IOException, InterruptedException {
    try {
      HttpResponse<byte[]> response =
          client
              .getHttpClient()
              .sendAsync(request.build(), byte[].class)
              .get(3L * TIMEOUT_SECONDS, TimeUnit.SECONDS);
      JsonNode body =
          Json.readStored(requireNonNullElse(response.body(), new byte[0]), READ).node();
      if (!response.isSuccessful()) {
        throw new Refused(response.code(), Text.plain(text(body, "/message"), 300));
      }
      return body;
    } catch (ExecutionException | TimeoutException | BadInput e) {
      throw new IOException(KubernetesClients.explain(e), e);
    }
  }

  private static NodeMetadata metadata(JsonNode node) {
    Field root = Field.root(node);
    return new NodeMetadata(
        text(node, "/metadata/uid"),
        root.get("metadata").get("annotations").textMap(),
        root.get("metadata").get("labels").textMap(),
        AgentLabels.of(new NodeDecoder(GpuResources.DEFAULT).decode(root)));
  }

  private static String text(JsonNode object, String pointer) {
    return object.at(pointer).asString("");
  }
}
