package io.gpuusher.console;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Encodes the console's list of pending GPU pods, newest first. Pods with the same owner, requests
 * and needs form one group.
 */
final class WaitingJson {
  static final int MAX_EXPLAINED = 12;

  private static final int MAX_GROUPS = 300;
  private static final int MAX_NAMES = 20;

  private WaitingJson() {}

  /**
   * Encodes the list. Only the first {@link #MAX_EXPLAINED} groups get a {@code report}, because
   * each report checks every node.
   */
  static ObjectNode of(Fleet fleet, Function<TrackedPod, JsonNode> report) {
    Collection<List<TrackedPod>> groups =
        fleet.waiting().stream()
            .sorted(
                Comparator.comparing(WaitingJson::since)
                    .reversed()
                    .thenComparing(it -> it.pod().key()))
            .collect(
                Collectors.groupingBy(
                    WaitingJson::equivalenceKey, LinkedHashMap::new, Collectors.toList()))
            .values();
    ObjectNode json = Json.object().put("pods", fleet.waiting().size());
    ArrayNode shown = json.putArray("groups");
    for (List<TrackedPod> group : groups.stream().limit(MAX_GROUPS).toList()) {
      TrackedPod first = group.get(0);
      ObjectNode entry =
          shown
              .addObject()
              .put("count", group.size())
              .put("gpus", first.pod().demand().total())
              .put("since", Objects.toString(first.pod().status().created(), null))
              .set("needs", NeedsJson.list(first.needs()));
      group.stream()
          .limit(MAX_NAMES)
          .map(it -> it.pod().key())
          .forEach(entry.putArray("pods")::add);
      if (shown.size() <= MAX_EXPLAINED) {
        entry.set("report", report.apply(first));
      }
    }
    return json;
  }

  private static Instant since(TrackedPod tracked) {
    return requireNonNullElse(tracked.pod().status().created(), Instant.MIN);
  }

  private static List<Object> equivalenceKey(TrackedPod tracked) {
    Pod pod = tracked.pod();
    return List.of(
        pod.owner() == null ? pod.uid() : pod.owner(),
        tracked.needs(),
        Resources.of(pod.spec()),
        pod.spec().constraints());
  }
}
