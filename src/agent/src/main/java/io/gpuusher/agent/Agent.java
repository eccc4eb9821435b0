package io.gpuusher.agent;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.agent.AgentRequests.NodeMetadata;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.format.json.BadInput;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The main loop of {@code usher agent}, which runs on each GPU node and writes the state of its
 * GPUs into the Node's annotations.
 *
 * <p>One thread polls nvidia-smi while the caller's thread talks to the kubelet and the API server.
 * So the agent keeps reporting, and renewing its Lease, while nvidia-smi hangs.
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
  private final FailureLog apiFailures =
      new FailureLog("calling the API server", "the Lease may expire");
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
  public void run() throws InterruptedException, ExecutionException {
    NodeMetadata node = findNode();
    LOG.atInfo()
        .addKeyValue("node", lease.node())
        .addKeyValue("lease", lease.name())
        .log("started");
    String earlier = node.annotations().getOrDefault(NodeObject.DEVICES_ANNOTATION, "[]");
    var polling = new FutureTask<>(() -> poll(new GpuPoller(settings, earlier)));
    var thread = new Thread(polling, "gpu-poller");
    thread.setDaemon(true);
    thread.start();
    var reporter = new Reporter(api, kubelet, node, lease.renewalInterval());
    try {
      while (!polling.isDone()) {
        Thread.sleep(report(reporter).toMillis());
      }
      LOG.atWarn()
          .addKeyValue("cause", polling.get())
          .log("exiting, so that a new container tries the GPUs");
    } finally {
      thread.interrupt();
    }
  }

  private NodeMetadata findNode() throws InterruptedException {
    while (true) {
      try {
        return api.node();
      } catch (IOException e) {
        if (e instanceof AgentRequests.Refused refused
            && Set.of(401, 403, 404).contains(refused.status())) {
          throw new BadInput("cannot read the node " + lease.node() + ": " + e.getMessage());
        }
        apiFailures.note(e);
        Thread.sleep(RETRY_INTERVAL.toMillis());
      }
    }
  }

  /**
   * Polls nvidia-smi until a failure calls for a new container, and returns that failure. The
   * result of that last poll is not reported, because the GPUs may well be healthy.
   */
  private String poll(GpuPoller poller) throws InterruptedException {
    var failures = new FailureLog("reading " + settings.nvidiaSmi(), "no GPU is known to work");
    while (true) {
      Hardware polled = poller.poll();
      if (poller.needsRestart()) {
        return poller.failure();
      }
      hardware = polled;
      failures.note(poller.failure());
      Thread.sleep(settings.interval().toMillis());
    }
  }

  /**
   * Reports the latest poll, if there has been one, and returns the delay until the next report.
   */
  private Duration report(Reporter reporter) throws InterruptedException {
    Hardware latest = hardware;
    if (latest == null) {
      return REPORT_INTERVAL.dividedBy(10);
    }
    try {
      reporter.report(latest);
      apiFailures.note("");
      return REPORT_INTERVAL;
    } catch (IOException e) {
      apiFailures.note(e);
      return RETRY_INTERVAL;
    }
  }
}
