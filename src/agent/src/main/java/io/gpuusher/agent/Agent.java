package io.gpuusher.agent;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.agent.AgentRequests.NodeMetadata;
import io.gpuusher.cluster.client.FailureLog;
import io.gpuusher.cluster.client.RepeatingThread;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.format.json.BadInput;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The main loop of {@code usher agent}, which runs on each GPU node and writes the state of its
 * GPUs into the Node's annotations.
 *
 * <p>The caller's thread polls nvidia-smi while another talks to the kubelet and the API server. So
 * the agent keeps reporting, and renewing its Lease, while nvidia-smi hangs.
 */
public final class Agent {
  /**
   * The interval is short because the extender reserves a node for a pod that needs linked GPUs,
   * and opens the node to other pods only once the agent has reported which GPUs that pod received.
   */
  private static final Duration REPORT_INTERVAL = Duration.ofSeconds(1);

  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(3);
  private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

  private final AgentSettings settings;
  private final AgentLease lease;
  private final AgentRequests api;
  private final KubeletClient kubelet;
  private volatile @Nullable Hardware hardware;

  public Agent(Vertx vertx, KubernetesClient client, AgentSettings settings, AgentLease lease) {
    this.settings = settings;
    this.lease = lease;
    this.api = new AgentRequests(client, lease);
    this.kubelet = new KubeletClient(vertx, settings.podResources());
  }

  /**
   * Runs until this container seems to have lost access to the GPUs. The caller must then exit, so
   * that the kubelet starts a new container.
   *
   * @throws BadInput if the Node does not exist at the start, or the agent may not read it
   */
  public void run() throws InterruptedException {
    NodeMetadata node = findNode();
    LOG.atInfo()
        .addKeyValue("node", lease.node())
        .addKeyValue("lease", lease.name())
        .log("started");
    String earlier = node.annotations().getOrDefault(NodeObject.DEVICES_ANNOTATION, "[]");
    var use = new UseTracker(DevicesJson.readUse(earlier), Instant.now());
    var reporter = new Reporter(api, kubelet, use, node, lease.renewalInterval());
    try (RepeatingThread reporting =
        RepeatingThread.every(
            REPORT_INTERVAL,
            RETRY_INTERVAL,
            "reporter",
            "report to the API server",
            () -> reporter.report(requireNonNull(hardware)))) {
      String cause = poll(new GpuPoller(settings, earlier), use, reporting);
      LOG.atWarn()
          .addKeyValue("cause", cause)
          .log("exiting, so that a new container tries the GPUs");
    }
  }

  private NodeMetadata findNode() throws InterruptedException {
    var failures = new FailureLog("read the node");
    while (true) {
      try {
        NodeMetadata node = api.node();
        failures.succeeded();
        return node;
      } catch (KubernetesClientException e) {
        if (Set.of(401, 403, 404).contains(e.getCode())) {
          throw new BadInput("cannot read the node " + lease.node() + ": " + e.getMessage());
        }
        failures.failed(e);
        Thread.sleep(RETRY_INTERVAL.toMillis());
      }
    }
  }

  /**
   * Polls nvidia-smi until a failure calls for a new container, and returns that failure. The
   * result of that last poll is not reported, because the GPUs may well be healthy. The reporting
   * thread is started after the first poll.
   */
  private String poll(GpuPoller poller, UseTracker use, RepeatingThread reporting)
      throws InterruptedException {
    var failures = new FailureLog("find a working GPU with " + settings.nvidiaSmi());
    while (true) {
      Instant began = Instant.now();
      Hardware polled = poller.poll();
      if (poller.needsRestart()) {
        return poller.failure();
      }
      use.record(polled.readings(), began);
      boolean first = hardware == null;
      hardware = polled;
      if (first) {
        reporting.start();
      } else if (!reporting.isAlive()) {
        throw new IllegalStateException("the thread that reports to the API server has died");
      }
      if (poller.failure().isEmpty()) {
        failures.succeeded();
      } else {
        failures.failed(poller.failure());
      }
      Thread.sleep(settings.interval().toMillis());
    }
  }
}
