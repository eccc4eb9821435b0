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

/** Polls on one thread and reports on another, so that a hung nvidia-smi silences nothing. */
public final class Agent {
  /** A node that is closed for an interconnect promise opens only when its holders are reported. */
  private static final Duration LOOK_INTERVAL = Duration.ofSeconds(1);

  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(3);
  private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

  private final AgentSettings settings;
  private final AgentLease lease;
  private final AgentRequests api;
  private final KubeletClient kubelet;
  private final FailureLog apiTrouble =
      new FailureLog("calling the API server", "the Lease may expire");
  private volatile @Nullable Hardware hardware;

  public Agent(Vertx vertx, KubernetesClient client, AgentSettings settings, AgentLease lease) {
    this.settings = settings;
    this.lease = lease;
    this.api = new AgentRequests(client, lease);
    this.kubelet = new KubeletClient(vertx, settings.podResources());
  }

  /**
   * Returns when the process must end, so that a new container takes its place. Throws {@link
   * BadInput} if it may not read its node at the start.
   */
  public void run() throws InterruptedException, ExecutionException {
    NodeMetadata node = findNode();
    LOG.atInfo()
        .addKeyValue("node", lease.node())
        .addKeyValue("lease", lease.name())
        .log("started");
    String earlier = node.annotations().getOrDefault(NodeObject.DEVICES_ANNOTATION, "[]");
    var polling = new FutureTask<>(() -> poll(new GpuPoller(settings, earlier)));
    var thread = new Thread(polling, "surveyor");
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
        apiTrouble.note(e);
        Thread.sleep(RETRY_INTERVAL.toMillis());
      }
    }
  }

  /** Returns the failure that calls for a restart, which is not reported. */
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

  /** Returns the time until the next look. */
  private Duration report(Reporter reporter) throws InterruptedException {
    Hardware latest = hardware;
    if (latest == null) {
      return LOOK_INTERVAL.dividedBy(10);
    }
    try {
      reporter.report(latest);
      apiTrouble.note("");
      return LOOK_INTERVAL;
    } catch (IOException e) {
      apiTrouble.note(e);
      return RETRY_INTERVAL;
    }
  }
}
