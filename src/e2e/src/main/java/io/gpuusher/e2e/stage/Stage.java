package io.gpuusher.e2e.stage;

import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.ControlPlane;
import io.gpuusher.sandbox.Sandbox;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * The usual setting of an end-to-end test: a control plane on which one replica of Usher is the
 * admission webhook and the extender of {@code default-scheduler}. Closing the stage kills every
 * process.
 */
public final class Stage implements AutoCloseable {
  /**
   * The API server does not call the webhook for pods with this label, so a test can create a pod
   * as if during an outage.
   */
  public static final String BYPASS_LABEL = "stage/bypass";

  public static final String WEBHOOK =
      "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

  private final Sandbox sandbox;
  private final ControlPlane plane;
  private final Api api;
  private final Usher usher;

  /**
   * Starts only the control plane. {@code settings} is the YAML configuration for {@link Usher}.
   */
  public Stage(Sandbox sandbox, String settings, String... apiServerFlags) {
    this.sandbox = sandbox;
    this.plane = sandbox.startControlPlane(apiServerFlags);
    this.api = new Api(sandbox, plane);
    this.usher = new Usher(sandbox, plane.kubeconfig(), settings);
  }

  /** Starts the control plane, the replica and the scheduler in a new sandbox. */
  public static Stage start(String settings) {
    return start(new Sandbox(), settings);
  }

  public static Stage start(Sandbox sandbox, String settings) {
    Stage stage = new Stage(sandbox, settings);
    stage.startUsher();
    return stage;
  }

  /** Starts the replica and its scheduler, and registers the webhook. */
  public void startUsher() {
    ChildProcess starting = usher.launch();
    plane.startScheduler(
        Schedulers.withExtender(PodSpec.DEFAULT_SCHEDULER, usher.url("extender"), true));
    starting.awaitReady(usher::isReady);
    registerWebhook();
  }

  /**
   * Registers the webhook with the failure policy Fail, and returns once the API server calls it.
   */
  public void registerWebhook() {
    api.create(
        WEBHOOK,
        Api.yaml(
            """
        metadata: {name: gpu-usher}
        webhooks:
          - name: pods.gpu-usher.io
            admissionReviewVersions: [v1]
            sideEffects: None
            reinvocationPolicy: IfNeeded
            clientConfig: {url: "%s/mutate", caBundle: "%s"}
            rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]},
                        {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/ephemeralcontainers]},
                        {apiGroups: [resource.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [resourceclaims]}]
            objectSelector: {matchExpressions: [{key: %s, operator: DoesNotExist}]}
        """
                .formatted(usher.url("webhook"), sandbox.authority().caBundle(), BYPASS_LABEL)));
    Wait.until(
        "the webhook is called",
        () ->
            dryRun(PodJson.of("probe", 1))
                .body()
                .at("/metadata/annotations")
                .has(NeedsJson.ANNOTATION));
  }

  public Sandbox sandbox() {
    return sandbox;
  }

  public ControlPlane plane() {
    return plane;
  }

  public Api api() {
    return api;
  }

  public Usher usher() {
    return usher;
  }

  public Api.Answer dryRun(PodJson pod) {
    return api.send("POST", Api.PODS + "?dryRun=All", pod.json());
  }

  /** Returns the record of needs that the webhook would write on the pod. */
  public String needsOf(PodJson pod) {
    return dryRun(pod).orThrow().at("/metadata/annotations").path(NeedsJson.ANNOTATION).asString();
  }

  public void addNodes(NodeJson... nodes) {
    addNodes(List.of(nodes));
  }

  /** Creates the nodes, and returns once Usher has seen them. */
  public void addNodes(List<NodeJson> nodes) {
    api.createAll(Api.NODES, nodes.stream().map(NodeJson::json).toList());
    awaitNodeCount();
  }

  /**
   * Returns once Usher has seen every change to nodes so far. A watch delivers in order, so it is
   * enough to wait until Usher has seen a further node come and go.
   */
  public void settleNodes() {
    addNodes(NodeJson.unlabelled("sentinel", 0).allocatable("pods", 0));
    api.delete(Api.NODES + "/sentinel");
    awaitNodeCount();
  }

  private void awaitNodeCount() {
    JsonNode page = api.get(Api.NODES + "?limit=1");
    int count = page.path("items").size() + page.at("/metadata/remainingItemCount").asInt(0);
    Wait.until("Usher has " + count + " nodes", () -> usher.metric("usher_nodes") == count);
  }

  /** Creates the pod, and returns it as the webhook changed it. */
  public JsonNode submit(PodJson pod) {
    return api.create(Api.PODS, pod.json());
  }

  /**
   * Submits the pod, and returns the name of its node, or an empty string if the scheduler found
   * none.
   */
  public String place(PodJson pod) {
    return outcome(submit(pod).at("/metadata/name").asString());
  }

  /**
   * Waits until the scheduler has tried a pod of the default namespace, and returns the name of its
   * node or an empty string.
   */
  public String outcome(String pod) {
    Wait.until("the scheduler has tried " + pod, () -> isDecided(api.get(Api.PODS + "/" + pod)));
    return nodeOf(api.get(Api.PODS + "/" + pod));
  }

  public static boolean isDecided(JsonNode pod) {
    JsonNode condition = pod.at("/status/conditions/0");
    // The scheduler also calls a pod unschedulable while its claim has not been generated yet.
    return !nodeOf(pod).isEmpty()
        || (condition.path("reason").asString("").equals("Unschedulable")
            && !condition.path("message").asString("").contains("ResourceClaim not created yet"));
  }

  public static String nodeOf(JsonNode pod) {
    return pod.at("/spec/nodeName").asString("");
  }

  /** Deletes all pods of the default namespace and all nodes. */
  public void clear() {
    api.delete(Api.PODS);
    api.delete(Api.NODES);
    awaitNodeCount();
  }

  @Override
  public void close() {
    sandbox.close();
  }
}
