package io.gpuusher.console;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.MissingClaims;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Encodes the console's list of pending GPU pods, newest first. Pods of one owner form a group if
 * they wait for the same reason. The list names every pod, so that the page's filter finds any.
 */
final class WaitingJson {
  static final int MAX_EXPLAINED = 12;

  private WaitingJson() {}

  /** Returns the waiting GPU pods, and the pods that may be GPU pods but whose claim is missing. */
  static Stream<Pod> podsIn(Fleet fleet) {
    return Stream.concat(
        fleet.waiting().stream().map(TrackedPod::pod),
        MissingClaims.in(fleet).map(MissingClaims::pod).filter(pod -> !pod.isGpuPod()));
  }

  /**
   * Encodes the list. Only the first {@link #MAX_EXPLAINED} groups are given to {@code why},
   * because each answer checks every node. Each distinct list of needs is written once, and groups
   * refer to it by index.
   */
  static ObjectNode of(Fleet fleet, Function<Pod, JsonNode> why) {
    List<Pod> pods =
        podsIn(fleet)
            .sorted(Comparator.comparing(WaitingJson::since).reversed().thenComparing(Pod::key))
            .toList();
    Collection<List<Pod>> groups =
        pods.stream()
            .collect(
                Collectors.groupingBy(
                    pod -> equivalenceKey(pod, fleet), LinkedHashMap::new, Collectors.toList()))
            .values();
    ObjectNode json = Json.object().put("pods", pods.size());
    Map<JsonNode, Integer> needsNumbers = new HashMap<>();
    ArrayNode allNeeds = json.putArray("needs");
    ArrayNode shown = json.putArray("groups");
    for (List<Pod> group : groups) {
      Pod first = group.get(0);
      JsonNode needs =
          fleet.pod(first.uid()).map(it -> NeedsJson.list(it.needs())).orElseGet(Json::array);
      ObjectNode entry =
          shown
              .addObject()
              .put("gpus", first.demand().total())
              .put("since", Objects.toString(first.status().created(), null))
              .put("needs", needsNumbers.computeIfAbsent(needs, it -> allNeeds.add(it).size() - 1));
      group.stream().map(Pod::key).forEach(entry.putArray("pods")::add);
      MissingClaims.of(first, fleet.cluster().claims())
          .ifPresent(it -> entry.put("missing", it.describe()));
      if (shown.size() <= MAX_EXPLAINED) {
        entry.set("why", why.apply(first));
      }
    }
    return json;
  }

  private static Instant since(Pod pod) {
    return requireNonNullElse(pod.status().created(), Instant.MIN);
  }

  /**
   * The key includes the scheduler's message, because the pods of a StatefulSet differ in their
   * volumes, which only that message shows.
   */
  private static List<Object> equivalenceKey(Pod pod, Fleet fleet) {
    Optional<TrackedPod> tracked = fleet.pod(pod.uid());
    return List.of(
        pod.owner() == null ? pod.uid() : pod.owner(),
        tracked.map(it -> it.equivalenceKey(fleet.cluster())),
        tracked.map(TrackedPod::mutated),
        MissingClaims.of(pod, fleet.cluster().claims()).map(MissingClaims::objects));
  }
}
