package io.gpuusher.events.transition;

import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.LinkForecasts;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.topology.Link;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.ReasonCode.Distance;
import io.gpuusher.core.verdict.Verdict;
import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Supplies the parts of a pod's event data that come from the rest of Usher: its labels and needs,
 * why it is unschedulable, and the link expected between its GPUs. Only one thread may use this
 * class.
 */
public final class PodDetails {
  private static final int MAX_REASONS = 16;

  /**
   * Why a pod is unschedulable.
   *
   * @param fingerprint a hash that is equal for the same set of reasons, whatever the numbers of
   *     nodes; never 0
   */
  record Wait(ArrayNode reasons, long fingerprint) {}

  private final List<String> podLabels;
  private final LinkForecasts forecasts = new LinkForecasts();
  private final NodeFilter filter = new NodeFilter();

  public PodDetails(List<String> podLabels) {
    this.podLabels = podLabels;
  }

  PodIdentity identity(Pod pod, Map<String, Long> resources, Fleet fleet) {
    return PodIdentity.of(pod, resources, fleet.cluster().labelsOf(pod.namespace()), podLabels);
  }

  static ObjectNode needs(Needs needs) {
    return Json.object().put("mode", Words.of(needs.mode())).set("needs", NeedsJson.list(needs));
  }

  Wait whyWaiting(TrackedPod pod, Fleet fleet, Instant now) {
    Diagnosis diagnosis = Diagnosis.of(pod, fleet, filter);
    ArrayNode reasons = JsonNodeFactory.instance.arrayNode();
    Set<String> kinds = new TreeSet<>();
    // Which resource a full node lacks changes all the time, and each change would cause an event.
    // So all full nodes are reported together as NoRoom.
    Predicate<Reason> isReported =
        it -> it.effect() != Effect.UNENFORCED && it.code().distance() != Distance.BUSY;
    for (Diagnosis.Count count : diagnosis.reasons(isReported)) {
      kinds.add(count.reason().schedulerText());
      if (reasons.size() < MAX_REASONS) {
        add(reasons, count.reason().code().name(), count.nodes(), count.message());
      }
    }
    int fitting = diagnosis.nodes(verdict -> verdict.reasons().stream().noneMatch(isReported));
    int passedOver = 0;
    for (Diagnosis.Count count :
        diagnosis.reasons(it -> it.code().equals(ReasonCode.SCHEDULER_WAITS))) {
      passedOver += count.nodes();
      add(reasons, count.reason().code().name(), count.nodes(), count.reason().need());
    }
    int full = fitting - passedOver;
    if (full > 0) {
      String nodes = full == 1 ? "1 node meets" : full + " nodes meet";
      add(reasons, "NoRoom", full, nodes + " the pod's needs, but the scheduler found no room");
    }
    if (fitting > 0) {
      // Whether a node has room changes all the time too, so only the pod's own status decides
      // here.
      kinds.add(pod.pod().status().lacksVolume() ? "NoVolume" : "NoRoom");
    } else if (diagnosis.nodes(PodDetails::offersAndIsSelected) == 0) {
      add(reasons, "NoNode", 0, "no node offers the pod's GPU resources and matches its selector");
    }
    return new Wait(reasons, ReportedState.hash(kinds.toString()) | 1);
  }

  /**
   * Returns the weakest link between the GPUs that the pod will probably get, or null if it has one
   * GPU or the link is unknown.
   */
  @Nullable Link expectedLink(Pod pod, @Nullable NodeState node) {
    return node == null || pod.demand().total() < 2
        ? null
        : forecasts.expected(node, pod).orElse(null);
  }

  private static boolean offersAndIsSelected(Verdict verdict) {
    return verdict.distance() != Distance.NOT_SELECTED
        && verdict.reasons().stream()
            .noneMatch(it -> it.code().equals(ReasonCode.GPU_RESOURCE_MISSING));
  }

  private static void add(ArrayNode reasons, String code, int nodes, String message) {
    reasons.addObject().put("code", code).put("nodes", nodes).put("message", message);
  }
}
