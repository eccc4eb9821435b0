package io.gpuusher.agent;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.agent.AgentRequests.NodeMetadata;
import io.gpuusher.cluster.client.FailureLog;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/**
 * Keeps the Node's annotations and labels up to date and renews the agent's Lease. It writes to the
 * Node only when the report has changed. This class is not thread-safe.
 */
final class Reporter {
  private final AgentRequests api;
  private final KubeletClient kubelet;
  private final UseTracker use;
  private final Duration renewalInterval;
  private final FailureLog kubeletFailures =
      new FailureLog("ask the kubelet which pods hold the GPUs");
  private final FailureLog podListFailures = new FailureLog("list the node's pods for their UIDs");
  private final FailureLog labelFailures =
      new FailureLog("label the node for autoscalers and Kueue");
  private NodeMetadata node;
  private Set<AssignedDevice> assignedDevices = Set.of();
  private Map<String, String> uidByPod = Map.of();
  private long renewalDueNanos = System.nanoTime();

  Reporter(
      AgentRequests api,
      KubeletClient kubelet,
      UseTracker use,
      NodeMetadata node,
      Duration renewalInterval) {
    this.api = api;
    this.kubelet = kubelet;
    this.use = use;
    this.node = node;
    this.renewalInterval = renewalInterval;
  }

  /**
   * Writes any changes to the Node, and renews the Lease if that is due. The renewal comes last,
   * because a fresh Lease must not vouch for a report that could not be written.
   */
  void report(Hardware hardware) throws InterruptedException {
    boolean renewing = System.nanoTime() - renewalDueNanos >= 0;
    if (renewing) {
      node = api.node();
    }
    Set<AssignedDevice> before = assignedDevices;
    boolean answered = readAssignedDevices();
    // The UIDs are also read at each renewal, because a pod can be replaced by one with the same
    // name on the same GPU without the kubelet's answer changing.
    if (!assignedDevices.equals(before) || renewing) {
      readPodUids();
    }
    if (answered) {
      use.setHolders(Holder.byCard(hardware, assignedDevices, uidByPod), Instant.now());
    }
    ObjectNode changes = changes(hardware);
    if (!changes.isEmpty()) {
      node = api.patch("annotations", changes);
    }
    use.written(Instant.now());
    if (renewing || !changes.isEmpty()) {
      writeLabels();
    }
    if (renewing) {
      api.renewLease(node.uid());
      renewalDueNanos = System.nanoTime() + renewalInterval.toNanos();
    }
  }

  /**
   * The labels have a request of their own. An admission policy that refuses them must not cost the
   * node its report, by which the extender judges it.
   */
  private void writeLabels() {
    ObjectNode changes = Json.object();
    for (String key : AgentLabels.KEYS) {
      if (!Objects.equals(node.wantedLabels().get(key), node.labels().get(key))) {
        changes.put(key, node.wantedLabels().get(key));
      }
    }
    try {
      if (!changes.isEmpty()) {
        node = api.patch("labels", changes);
      }
      labelFailures.succeeded();
    } catch (KubernetesClientException e) {
      labelFailures.failed(e);
    }
  }

  /**
   * Asks the kubelet for the allocated devices, and returns whether it answered. If the kubelet is
   * down the last answer stays, because containers keep their GPUs while it restarts.
   */
  private boolean readAssignedDevices() throws InterruptedException {
    try {
      assignedDevices = kubelet.assignedDevices();
      kubeletFailures.succeeded();
      return true;
    } catch (IOException e) {
      kubeletFailures.failed(e);
      return false;
    }
  }

  private void readPodUids() {
    try {
      uidByPod = assignedDevices.isEmpty() ? Map.of() : api.podUids();
      podListFailures.succeeded();
    } catch (KubernetesClientException e) {
      uidByPod = Map.of();
      podListFailures.failed(e);
    }
  }

  /**
   * Returns the annotations that differ from the Node's. The topology is never removed, because an
   * operator may have written it by hand for a node where the agent cannot read it.
   */
  private ObjectNode changes(Hardware hardware) {
    ObjectNode changes = Json.object();
    String devices =
        hardware.gpus().isEmpty()
            ? null
            : DevicesJson.write(hardware, assignedDevices, uidByPod, use.report(Instant.now()))
                .toString();
    if (!Objects.equals(devices, node.annotations().get(NodeObject.DEVICES_ANNOTATION))) {
      changes.put(NodeObject.DEVICES_ANNOTATION, devices);
    }
    String topology = hardware.details().topology();
    if (!topology.isEmpty()
        && !topology.equals(node.annotations().get(NodeObject.TOPOLOGY_ANNOTATION))) {
      changes.put(NodeObject.TOPOLOGY_ANNOTATION, topology);
    }
    return changes;
  }
}
