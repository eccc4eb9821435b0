package io.gpuusher.extender;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.Nomination;
import io.gpuusher.format.json.Json;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes nominations and retry requests to pods. It patches only {@code pods/status}, a permission
 * that cannot change what a pod runs.
 */
public final class PodStatusPatcher implements PodStatusWriter {
  private static final String CONDITION = "gpu-usher.io/RetryRequested";
  private static final String ANNOTATION = "status.gpu-usher.io/retry-requested";
  private static final Logger LOG = LoggerFactory.getLogger(PodStatusPatcher.class);

  private final ApiClient api;
  private final InstantSource clock;
  private final Outcomes retries;
  private final Outcomes nominations;

  public PodStatusPatcher(KubernetesClient client, InstantSource clock, MeterRegistry registry) {
    this.api = new ApiClient(client).withTimeout(Duration.ofSeconds(10));
    this.clock = clock;
    this.retries =
        new Outcomes(
            Counter.builder("usher.extender.retry.requests")
                .description("Waiting pods that the scheduler was asked to try again")
                .withRegistry(registry),
            "cannot ask the scheduler to retry a pod, which may wait up to five minutes");
    this.nominations =
        new Outcomes(
            Counter.builder("usher.extender.nominations")
                .description("Nodes nominated for queued pods, and nominations withdrawn")
                .withRegistry(registry),
            "cannot nominate a node for a pod, so the scheduler searches them all");
  }

  /**
   * Sets an annotation and a condition. The scheduler requeues a pod that an extender refused when
   * the pod is updated, but before Kubernetes 1.32 not for an update of its status alone. The time
   * has full precision, so that every patch changes the pod.
   */
  @Override
  public void requestRetry(Pod pod) {
    ObjectNode patch = Json.object();
    String now = clock.instant().toString();
    patch.withObject("/metadata/annotations").put(ANNOTATION, now);
    ObjectNode status = patch.putObject("status");
    // Keep PodScheduled first, because scripts often read a waiting pod's first condition.
    ArrayNode order = status.putArray("$setElementOrder/conditions");
    List.of("PodScheduled", CONDITION).forEach(type -> order.addObject().put("type", type));
    status
        .putArray("conditions")
        .addObject()
        .put("type", CONDITION)
        .put("status", "True")
        .put("reason", "NodeAvailable")
        .put("message", "worth another try as of " + now);
    send(pod, patch, retries);
  }

  /**
   * Writes or withdraws a nomination. The patch names the pod's resource version, so it fails if
   * the pod has since been bound or has preempted others.
   */
  @Override
  public void nominate(Nomination nomination) {
    ObjectNode patch = Json.object();
    ObjectNode metadata =
        patch.putObject("metadata").put("resourceVersion", nomination.pod().resourceVersion());
    boolean withdraws = nomination.node().isEmpty();
    metadata
        .putObject("annotations")
        .put(Nomination.ANNOTATION, withdraws ? null : nomination.node());
    // If the scheduler has overwritten Usher's nomination, the new one comes from preemption and
    // must stay.
    if (!withdraws || Nomination.isUshers(nomination.pod())) {
      patch.putObject("status").put("nominatedNodeName", nomination.node());
    }
    send(nomination.pod(), patch, nominations);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The last stage handles both outcomes.
  private void send(Pod pod, ObjectNode patch, Outcomes outcomes) {
    String path =
        ApiClient.namespaced(
            pod.namespace(), "pods/" + pod.name() + "/status?fieldValidation=Ignore");
    api.sendAsync(ApiRequest.strategicPatch(path, patch).statusOnly())
        .whenComplete(
            (response, failure) -> {
              if (failure != null) {
                outcomes.fail(KubernetesClients.explain(failure));
              } else if (response.isOk() || List.of(404, 409).contains(response.status())) {
                outcomes.succeed();
              } else {
                outcomes.fail(
                    "status " + response.status() + "; it takes the right to patch pods/status");
              }
            });
  }

  /**
   * Counts the outcomes of one kind of patch, and logs a warning for the first of a run of
   * failures.
   */
  private static final class Outcomes {
    private final Counter sent;
    private final Counter failed;
    private final String warning;
    private final AtomicBoolean failing = new AtomicBoolean();

    Outcomes(Meter.MeterProvider<Counter> counters, String warning) {
      this.sent = counters.withTag("result", "sent");
      this.failed = counters.withTag("result", "failed");
      this.warning = warning;
    }

    void succeed() {
      failing.set(false);
      sent.increment();
    }

    void fail(String cause) {
      failed.increment();
      if (failing.compareAndSet(false, true)) {
        LOG.atWarn().addKeyValue("cause", cause).log(warning);
      }
    }
  }
}
