package io.gpuusher.app.doctor;

import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClassBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.app.doctor.ProbeResult.Outcome;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.client.ApiResponse;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.controllers.failure.PodRequests;
import io.gpuusher.core.failure.Failure;
import io.gpuusher.core.failure.Symptom;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.RuntimeClass;
import io.gpuusher.core.node.Availability;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Runs the pods of {@code usher doctor --probe}. It starts one short pod on each node, through the
 * webhook and the scheduler, and reads how the pod ends. The pods get a PriorityClass of their own
 * with the lowest priority, so they never preempt a workload.
 */
public final class Probe implements AutoCloseable {
  private static final String LABEL = "gpu-usher.io/probe";
  private static final Duration POLL = Duration.ofSeconds(1);
  private static final int EVENT_READS_A_ROUND = 10;

  /**
   * How long finished pods are kept. The service has to observe a successful pod before it lifts a
   * lesson that closed the pod's node.
   */
  private static final Duration LINGER = Duration.ofSeconds(3);

  /**
   * The settings of a probe.
   *
   * @param runtimeClass set on a pod only if the RuntimeClass exists and supports the pod's node
   */
  public record Options(String namespace, String image, String runtimeClass, Duration timeout) {}

  private final KubernetesClient client;
  private final Options options;
  private final Fleet fleet;
  private final PodDecoder decoder;
  private final PodRequests requests;
  private final String name = "gpu-usher-probe-" + UUID.randomUUID().toString().substring(0, 8);

  /** The node of each pod that has not ended, by the pod's name. */
  private final Map<String, String> running = new LinkedHashMap<>();

  private @Nullable PriorityClass priority;
  private boolean closed;

  public Probe(KubernetesClient client, Options options, Fleet fleet, PodDecoder decoder) {
    this.client = client;
    this.options = options;
    this.fleet = fleet;
    this.decoder = decoder;
    this.requests = new PodRequests(client);
  }

  /** Probes the nodes, and gives each result to {@code results} as soon as it is known. */
  public void run(List<NodeState> nodes, Consumer<ProbeResult> results)
      throws InterruptedException {
    for (NodeState state : nodes) {
      Optional<String> resource =
          state.free().gpus().keySet().stream()
              .filter(it -> state.free().gpus(it) > 0)
              .sorted()
              .findFirst();
      if (!state.node().facts().slices().serveResource()) {
        results.accept(
            ProbeResult.of(state.name(), Outcome.SKIPPED, "its GPUs are for DRA claims only"));
      } else if (resource.isEmpty()
          || state.node().cordoned()
          || Availability.of(state.node()) == Availability.NOT_READY) {
        results.accept(
            ProbeResult.of(
                state.name(),
                Outcome.SKIPPED,
                resource.isEmpty() ? "it has no free GPU" : "it is cordoned or not ready"));
      } else {
        start(state.node(), resource.get());
      }
    }
    boolean started = !running.isEmpty();
    long deadline = System.nanoTime() + options.timeout().toNanos();
    while (!running.isEmpty()) {
      Thread.sleep(POLL.toMillis());
      poll(System.nanoTime() - deadline > 0, results);
    }
    if (started) {
      Thread.sleep(LINGER.toMillis());
    }
  }

  private synchronized void start(Node node, String resource) {
    if (closed) {
      return;
    }
    if (priority == null) {
      priority =
          client
              .resource(
                  new PriorityClassBuilder()
                      .withNewMetadata()
                      .withName(name)
                      .addToLabels(LABEL, name)
                      .endMetadata()
                      .withValue(Integer.MIN_VALUE)
                      .withPreemptionPolicy("Never")
                      .build())
              .create();
      awaitClass(node, resource);
    }
    running.put(
        send(ApiRequest.post(pods(), podFor(node, resource))).get("metadata").get("name").text(),
        node.name());
  }

  /**
   * Waits until admission accepts the new PriorityClass, which the API server reads from a cache.
   */
  private void awaitClass(Node node, String resource) {
    for (int attempt = 1; ; attempt++) {
      try {
        send(ApiRequest.post(pods() + "?dryRun=All", podFor(node, resource)));
        return;
      } catch (KubernetesClientException e) {
        // The status is 403, as for many other refusals, so only the API server's wording
        // identifies this one.
        if (attempt == 20 || !KubernetesClients.explain(e).contains("no PriorityClass")) {
          throw e;
        }
        LockSupport.parkNanos(POLL.toNanos() / 4);
      }
    }
  }

  private ObjectNode podFor(Node node, String resource) {
    var pod =
        (ObjectNode)
            Documents.parse(DataFile.text(Probe.class, "probe-pod.yaml")).get(0).root().node();
    pod.withObject("/metadata/labels").put(LABEL, name);
    ObjectNode spec =
        pod.withObject("/spec")
            .put("priorityClassName", name)
            .put("activeDeadlineSeconds", options.timeout().toSeconds() + 60);
    RuntimeClass wanted = fleet.cluster().runtimeClasses().get(options.runtimeClass());
    if (wanted != null && wanted.supports(node)) {
      spec.put("runtimeClassName", options.runtimeClass());
    }
    spec.withArray(
            "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/0/matchFields/0/values")
        .add(node.name());
    ObjectNode container = spec.withObject("/containers/0").put("image", options.image());
    container.putArray("args").add(DataFile.text(Probe.class, "probe.py"));
    container.withObject("/resources/limits").put(resource, "1");
    return pod;
  }

  private void poll(boolean last, Consumer<ProbeResult> results) {
    List<Field> pods = new ArrayList<>(send(ApiRequest.get(ownPods())).get("items").items());
    // Each round reads the Events of only a few pods. Shuffling gives every pod its turn.
    Collections.shuffle(pods);
    Map<String, String> gone = new LinkedHashMap<>(running);
    int eventReads = 0;
    for (Field object : pods) {
      Pod pod = decoder.decode(object);
      String node = gone.remove(pod.name());
      if (node == null) {
        continue;
      }
      Optional<ProbeResult> result = ProbeResult.read(node, object.get("status"));
      String handler = fleet.cluster().handlerOf(pod.spec().runtimeClassName());
      if (result.isEmpty()
          && pod.status().gpuContainers().awaitsSandbox()
          && (last || eventReads++ < EVENT_READS_A_ROUND)) {
        result =
            requests
                .sandboxFailure(pod, handler)
                .thenApply(Optional::of)
                .join()
                .map(Failure::symptom)
                .map(Symptom::cause)
                .map(cause -> ProbeResult.noSandbox(node, cause));
      }
      if (result.isPresent() || last) {
        running.remove(pod.name());
        results.accept(result.orElseGet(() -> ProbeResult.unfinished(node, object.get("status"))));
      }
    }
    gone.forEach(
        (pod, node) -> {
          running.remove(pod);
          results.accept(
              ProbeResult.of(node, Outcome.UNKNOWN, "the probe's pod was deleted or preempted"));
        });
  }

  private String pods() {
    return ApiClient.namespaced(options.namespace(), "pods");
  }

  private String ownPods() {
    return pods() + "?labelSelector=" + LABEL + "%3D" + name;
  }

  private Field send(ApiRequest request) {
    ApiResponse response = new ApiClient(client).send(request);
    if (response.status() == HttpURLConnection.HTTP_NOT_FOUND) {
      throw new BadInput("there is no namespace " + Text.quote(options.namespace()));
    }
    return Field.root(response.orThrow().body());
  }

  /**
   * Deletes the probe's pods and its PriorityClass. Any thread may call this, and more than once.
   */
  @Override
  public synchronized void close() {
    closed = true;
    PriorityClass made = priority;
    priority = null;
    if (made != null) {
      try {
        send(ApiRequest.delete(ownPods(), Json.object()));
      } finally {
        client.resource(made).delete();
      }
    }
  }
}
