package io.gpuusher.agent;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.decode.NodeDecoder;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The four requests that the agent sends to the API server. They use plain JSON, because fabric8's
 * typed models would take more memory than the rest of the agent. Each blocks, and throws {@link
 * KubernetesClientException} if it fails.
 */
final class AgentRequests {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final Fields READ =
      Fields.of()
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

  private final ApiClient api;
  private final AgentLease lease;

  AgentRequests(KubernetesClient client, AgentLease lease) {
    this.api = new ApiClient(client, TIMEOUT, READ);
    this.lease = lease;
  }

  NodeMetadata node() {
    return metadata(send(ApiRequest.get("api/v1/nodes/" + lease.node())));
  }

  /** Merges entries into the Node's "annotations" or "labels". A null value removes an entry. */
  NodeMetadata patch(String field, ObjectNode entries) {
    ObjectNode patch = Json.object();
    patch.putObject("metadata").set(field, entries);
    return metadata(send(ApiRequest.mergePatch("api/v1/nodes/" + lease.node(), patch)));
  }

  void renewLease(String nodeUid) {
    String path =
        "apis/coordination.k8s.io/v1/namespaces/%s/leases/%s?fieldManager=gpu-usher&force=true"
            .formatted(lease.namespace(), lease.name());
    send(ApiRequest.apply(path, lease.renewed(nodeUid, Instant.now())).metadataOnly());
  }

  /**
   * Returns the UIDs of this node's pods by {@code namespace/name}. The list is served from the API
   * server's cache, so that the agents of a large cluster put no load on etcd.
   */
  Map<String, String> podUids() {
    String path = "api/v1/pods?resourceVersion=0&fieldSelector=spec.nodeName%3D" + lease.node();
    var uids = new HashMap<String, String>();
    for (JsonNode pod : send(ApiRequest.get(path).metadataOfItemsOnly()).path("items")) {
      uids.put(
          text(pod, "/metadata/namespace") + "/" + text(pod, "/metadata/name"),
          text(pod, "/metadata/uid"));
    }
    return uids;
  }

  private JsonNode send(ApiRequest request) {
    return api.send(request).orThrow().body();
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
