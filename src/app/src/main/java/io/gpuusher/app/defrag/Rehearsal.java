package io.gpuusher.app.defrag;

import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.client.ApiResponse;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.admission.Routing;
import io.gpuusher.core.defrag.Plan;
import io.gpuusher.core.defrag.PlanReview;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/**
 * Tries a move by dry runs, which change nothing. A plan knows only the pod that runs. The pod that
 * would replace it passes admission anew, where a quota, a policy or a changed template may stop or
 * alter it.
 */
record Rehearsal(ApiClient api, Decoders readers, Routing routing) {
  /** The most nodes that one move may hold, beside those that its own plan needs. */
  static final int MAX_FURTHER_HOLDS = 16;

  /**
   * A move that passed its dry runs.
   *
   * @param successor the pod that admission returned, under its predecessor's name
   * @param unsafeNodes the nodes to hold, because the successor could fail on them
   */
  record Passed(PodController controller, TrackedPod successor, List<String> unsafeNodes) {}

  /**
   * Rehearses the successor. Throws {@link Stopped} with a clause that says why the pod must stay.
   */
  Passed ofSuccessor(Plan.Move move, Fleet fleet, PlanReview review) {
    LivePod pod = LivePod.read(api, move.pod()).orElseThrow(() -> new Stopped("it is gone"));
    PodController controller = PodController.of(api, pod);
    ApiClient.DryRun trial = api.dryRun(move.pod().namespace(), controller.newPod());
    if (!trial.refusal().isEmpty()) {
      throw new Stopped(
          "a dry run of its successor was refused: " + Text.plain(trial.refusal(), 400));
    }
    ((ObjectNode) trial.pod()).withObjectProperty("metadata").put("name", move.pod().name());
    TrackedPod successor =
        readers.tracker().track(readers.pods().decode(Field.root(trial.pod())), fleet.cluster());
    Optional<String> objection = review.objection(move, successor);
    if (objection.isPresent()) {
      throw new Stopped(objection.get());
    }
    List<String> unsafe = review.unsafeNodes(move, successor);
    if (unsafe.size() <= MAX_FURTHER_HOLDS) {
      return new Passed(controller, successor, unsafe);
    }
    if (isPlacedByExtender(successor)) {
      return new Passed(controller, successor, List.of());
    }
    throw new Stopped(
        "without Usher's extender, its successor could go to any of %d nodes on which it might fail"
            .formatted(unsafe.size()));
  }

  /** Rehearses the eviction, which checks the user's rights and the pod's disruption budget. */
  void ofEviction(Pod pod) {
    ApiResponse answer = api.send(eviction(pod, "?dryRun=All"));
    if (!answer.isOk()) {
      throw new Stopped("a dry run of its eviction was refused: " + answer.message());
    }
  }

  /** Returns the request that evicts this very pod, and no later one of the same name. */
  static ApiRequest eviction(Pod pod, String query) {
    ObjectNode eviction = Json.object().put("apiVersion", "policy/v1").put("kind", "Eviction");
    eviction.putObject("metadata").put("name", pod.name()).put("namespace", pod.namespace());
    eviction.withObject("/deleteOptions/preconditions").put("uid", pod.uid());
    return ApiRequest.post(LivePod.pathOf(pod) + "/eviction" + query, eviction);
  }

  private boolean isPlacedByExtender(TrackedPod pod) {
    return pod.mutated()
        && pod.needs().mode() != Mode.AUDIT
        && !pod.pod().spec().constraints().hasPreferences()
        && routing.extenderSchedulers().contains(pod.pod().spec().scheduler());
  }
}
