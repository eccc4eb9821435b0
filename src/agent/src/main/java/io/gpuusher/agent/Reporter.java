package io.gpuusher.agent;

import io.gpuusher.agent.AgentRequests.NodeMetadata;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/** Keeps the node's annotations true and the Lease fresh. It belongs to one thread. */
final class Reporter {
  private final AgentRequests api;
  private final KubeletClient kubelet;
  private final Duration renewalInterval;
  private final FailureLog kubeletFailures =
      new FailureLog("asking the kubelet", "holders are unknown");
  private final FailureLog podTrouble = new FailureLog("listing pods", "podUid is left out");
  private NodeMetadata node;
  private Set<AssignedDevice> assignedDevices = Set.of();
  private Map<String, String> uidByPod = Map.of();
  private long renewalDueNanos = System.nanoTime();

  Reporter(AgentRequests api, KubeletClient kubelet, NodeMetadata node, Duration renewalInterval) {
    this.api = api;
    this.kubelet = kubelet;
    this.node = node;
    this.renewalInterval = renewalInterval;
  }

  /** The Lease comes last: it must not vouch for a report that could not be written. */
  void report(Hardware hardware) throws IOException, InterruptedException {
    boolean renewing = System.nanoTime() - renewalDueNanos >= 0;
    if (renewing) {
      node = api.node();
    }
    // A pod can be replaced by one of the same name, on the same GPU, between two looks.
    if (readHoldings() || renewing) {
      readPodUids();
    }
    ObjectNode changes = changes(hardware);
    if (!changes.isEmpty()) {
      node = api.annotate(changes);
    }
    if (renewing) {
      api.renewLease(node.uid());
      renewalDueNanos = System.nanoTime() + renewalInterval.toNanos();
    }
  }

  /** Whether they changed. Containers keep their GPUs while the kubelet restarts. */
  private boolean readHoldings() throws InterruptedException {
    Set<AssignedDevice> before = assignedDevices;
    try {
      assignedDevices = kubelet.assignedDevices();
      kubeletFailures.note("");
    } catch (IOException e) {
      kubeletFailures.note(e);
    }
    return !assignedDevices.equals(before);
  }

  private void readPodUids() throws InterruptedException {
    try {
      uidByPod = assignedDevices.isEmpty() ? Map.of() : api.podUids();
      podTrouble.note("");
    } catch (IOException e) {
      uidByPod = Map.of();
      podTrouble.note(e);
    }
  }

  /** A topology that the agent cannot read is left alone: an operator may have pasted it. */
  private ObjectNode changes(Hardware hardware) {
    ObjectNode changes = Json.object();
    String devices =
        hardware.gpus().isEmpty()
            ? null
            : DevicesJson.write(hardware, assignedDevices, uidByPod).toString();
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
