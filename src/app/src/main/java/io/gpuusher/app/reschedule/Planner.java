package io.gpuusher.app.reschedule;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.reschedule.Step.Action;
import io.gpuusher.app.reschedule.WaitingPod.Controller;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.client.ApiResponse;
import io.gpuusher.cluster.patch.AffinityRecord;
import io.gpuusher.cluster.patch.PolicyLabels;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.Json;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Finds the pods that are pending because of Usher, and plans a {@link Step} for each. The planner
 * only reads and makes dry runs; {@link Rescheduler} carries the steps out.
 */
public final class Planner {
  private static final String WAITING = "fieldSelector=spec.nodeName%3D,status.phase%3DPending";

  private static final String UNRECORDED =
      "nothing records which part of its node affinity Usher added";

  private final ApiClient api;
  private final String scheduler;
  private final Scope scope;
  private final Map<String, ApiResponse> fetched = new HashMap<>();
  private final Set<Effect> onNewPods = EnumSet.noneOf(Effect.class);

  /** Selects the pending pods that a plan covers. */
  public enum Scope {
    /** The pods that wait for the bundled scheduler. The rest of Usher may stay installed. */
    ROUTED,
    /**
     * The routed pods, and also pending pods with node affinity or device selectors that Usher
     * added.
     */
    ALL,
    /**
     * The same pods as {@link #ALL}, planned on the assumption that the webhook is deleted first.
     */
    ALL_WITHOUT_WEBHOOK
  }

  /** What Usher does to a new pod, as dry runs show. */
  public enum Effect {
    ROUTES,
    ADDS_AFFINITY,
    REFUSES
  }

  /**
   * The result of planning.
   *
   * @param steps the steps, beginning with those that cannot save their pod
   * @param onNewPods what Usher would do to the pods that replace the pending ones
   */
  public record Plan(List<Step> steps, Set<Effect> onNewPods) {}

  private Planner(KubernetesClient client, String scheduler, Scope scope) {
    this.api = ApiObjects.client(client);
    this.scheduler = scheduler;
    this.scope = scope;
  }

  public static Plan plan(KubernetesClient client, String scheduler, Scope scope) {
    return new Planner(client, scheduler, scope).plan();
  }

  private Plan plan() {
    String query = scope == Scope.ROUTED ? WAITING + ",spec.schedulerName%3D" + scheduler : WAITING;
    List<WaitingPod> waiting =
        ApiObjects.list(api, "/api/v1/pods", query).stream()
            .map(WaitingPod::new)
            .filter(pod -> pod.metadata("deletionTimestamp").isEmpty())
            .toList();
    List<Step> steps = new ArrayList<>();
    waiting.stream().filter(this::isHeldByUsher).map(this::step).forEach(steps::add);
    if (scope != Scope.ROUTED) {
      steps.addAll(QueuedJobs.plan(api, waiting));
    }
    steps.sort(Comparator.comparing(Step::action));
    return new Plan(steps, onNewPods);
  }

  private boolean isHeldByUsher(WaitingPod pod) {
    return pod.scheduler().equals(scheduler) || hasOurAffinity(pod) || hasNarrowedClaim(pod);
  }

  /**
   * Returns whether Usher added to the pod's node affinity. If an old release left no record, the
   * pod is compared with its controller's template.
   */
  private boolean hasOurAffinity(WaitingPod pod) {
    JsonNode authored =
        pod.withAuthoredAffinity()
            .or(
                () ->
                    pod.controller()
                        .flatMap(Controller::path)
                        .map(path -> get(path).body().at("/spec/template")))
            .orElseGet(Json::object);
    return !AffinityRecord.requirements(authored)
        .toList()
        .equals(AffinityRecord.requirements(pod.json()).toList());
  }

  /**
   * Returns whether a ResourceClaim that was generated for the pod differs from its template, as it
   * does when the webhook has added device selectors.
   */
  private boolean hasNarrowedClaim(WaitingPod pod) {
    String namespace = "/apis/resource.k8s.io/v1/namespaces/" + pod.metadata("namespace");
    Map<String, String> templates = new HashMap<>();
    for (JsonNode claim : pod.json().at("/spec/resourceClaims")) {
      claim
          .path("resourceClaimTemplateName")
          .stringValueOpt()
          .ifPresent(template -> templates.put(claim.path("name").asString(), template));
    }
    for (JsonNode status : pod.json().at("/status/resourceClaimStatuses")) {
      String template = templates.get(status.path("name").asString());
      if (template != null && status.has("resourceClaimName")) {
        ApiResponse claim =
            get(namespace + "/resourceclaims/" + status.get("resourceClaimName").asString());
        ApiResponse source = get(namespace + "/resourceclaimtemplates/" + template);
        boolean reviewed =
            pod.passedTheWebhook()
                || claim.body().at("/metadata/labels").has(PolicyLabels.REVIEWED);
        if (reviewed
            && claim.isOk()
            && source.isOk()
            && !claim
                .body()
                .at("/spec/devices/requests")
                .equals(source.body().at("/spec/spec/devices/requests"))) {
          return true;
        }
      }
    }
    return false;
  }

  private ApiResponse get(String path) {
    return fetched.computeIfAbsent(path, it -> api.send(ApiRequest.get(it)));
  }

  private Step step(WaitingPod pod) {
    ApiResponse dryRun = createByDryRun(pod);
    // A full quota does not count as a refusal, because deleting the pod frees its share. The
    // status
    // is 403 for a quota and for other refusals alike, so the API server's wording has to be
    // matched.
    boolean refused =
        !dryRun.isOk()
            && !dryRun.message().contains("exceeded quota")
            && !(scope == Scope.ALL_WITHOUT_WEBHOOK
                && dryRun.message().contains(PolicyLabels.REFUSAL));
    Optional<String> refusal = refused ? Optional.of(dryRun.message()) : Optional.empty();
    Optional<Controller> controller = pod.controller();
    if (!pod.scheduler().equals(scheduler)
        && controller.flatMap(Controller::path).isEmpty()
        && pod.withAuthoredAffinity().isEmpty()) {
      return new Step(pod, Action.LEAVE, UNRECORDED + "; create it again from its manifest");
    }
    if (controller.isEmpty()) {
      return withoutController(pod, refusal);
    }
    String title = controller.get().title();
    if (controller.get().path().isEmpty()) {
      return new Step(pod, Action.DELETE, title + " may count a deleted pod as failed");
    }
    ApiResponse owner = get(controller.get().path().get());
    if (!owner.isOk()) {
      return owner.status() == HttpURLConnection.HTTP_NOT_FOUND
          ? new Step(pod, Action.DELETE, title + " is gone")
          : new Step(pod, Action.LEAVE, "cannot read " + title + ": " + owner.message());
    }
    if (owner.body().at("/spec/template/spec/schedulerName").asString("").equals(scheduler)) {
      return new Step(pod, Action.LEAVE, title + " names the scheduler itself; change that");
    }
    boolean noWebhook =
        scope == Scope.ALL_WITHOUT_WEBHOOK
            || (dryRun.isOk() && !new WaitingPod(dryRun.body()).passedTheWebhook());
    String caveat =
        refusal
            .map(" once this is solved: "::concat)
            .or(
                () ->
                    pod.addedRuntimeClass()
                        .filter(it -> noWebhook)
                        .map(", without the runtime class "::concat))
            .orElse("");
    return new Step(pod, Action.REPLACE, title + " makes another" + caveat);
  }

  private Step withoutController(WaitingPod pod, Optional<String> refusal) {
    if (!pod.finalizers().isEmpty()) {
      return new Step(
          pod,
          Action.DELETE,
          "no copy can take its name while it has the finalizer "
              + Text.plain(pod.finalizers().get(0), 300));
    }
    String caveat = pod.withAuthoredAffinity().isEmpty() ? ", though " + UNRECORDED : "";
    return refusal
        .map(cause -> new Step(pod, Action.LEAVE, "a copy would be refused: " + cause))
        .orElseGet(() -> new Step(pod, Action.COPY, "is created again under its name" + caveat));
  }

  /**
   * Creates a copy of the pod by dry run, and records in {@link #onNewPods} what Usher did to it.
   */
  private ApiResponse createByDryRun(WaitingPod pod) {
    ObjectNode probe = pod.copy(scheduler);
    probe.withObjectProperty("metadata").put("generateName", "reschedule-").remove("name");
    ApiResponse answer = api.send(ApiRequest.post(pod.collection() + "?dryRun=All", probe));
    JsonNode admitted = answer.body();
    if (new WaitingPod(admitted).scheduler().equals(scheduler)) {
      onNewPods.add(Effect.ROUTES);
    }
    if (!admitted
        .at("/metadata/annotations")
        .path(AffinityRecord.ANNOTATION)
        .asString("")
        .isEmpty()) {
      onNewPods.add(Effect.ADDS_AFFINITY);
    }
    if (!answer.isOk() && answer.message().contains(PolicyLabels.REFUSAL)) {
      onNewPods.add(Effect.REFUSES);
    }
    return answer;
  }
}
