package io.gpuusher.events.transition;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.events.outbox.WatchedKind;
import io.gpuusher.format.json.Json;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What the events have reported of a GPU node so far. */
record ReportedNode(
    String name,
    String uid,
    String version,
    @Nullable String model,
    @Nullable String driver,
    String health,
    @Nullable String problem,
    long gpus)
    implements ReportedState {

  private static final String PREFIX = "node/";

  static String key(String name) {
    return PREFIX + name;
  }

  static String nameOf(String key) {
    return key.substring(PREFIX.length());
  }

  static boolean isKey(String key) {
    return key.startsWith(PREFIX);
  }

  static ReportedNode of(Node node) {
    GpuFacts facts = node.facts();
    boolean unhealthy = !facts.unhealthy().isEmpty();
    return new ReportedNode(
        node.name(),
        node.uid(),
        node.resourceVersion(),
        facts.model(),
        JsonTrees.text(facts.driver()),
        unhealthy ? "unhealthy" : node.devices().isEmpty() ? "unknown" : "healthy",
        unhealthy ? facts.unhealthy() : null,
        node.allocatable().totalGpus());
  }

  /** Returns whether the two states differ in nothing that causes a {@code node.changed} event. */
  boolean isLike(ReportedNode other) {
    return uid.equals(other.uid)
        && Objects.equals(driver, other.driver)
        && health.equals(other.health);
  }

  ObjectNode state() {
    return Json.object()
        .put("model", model)
        .put("driver", driver)
        .put("health", health)
        .put("problem", problem)
        .put("gpus", gpus);
  }

  @Override
  public WatchedKind kind() {
    return WatchedKind.NODES;
  }

  @Override
  public long hash() {
    return ReportedState.hash(uid + " " + driver + " " + health);
  }

  @Override
  public ObjectNode toJson() {
    return state().put("name", name).put("uid", uid).put("version", version);
  }

  static ReportedNode fromJson(JsonNode json) {
    return new ReportedNode(
        json.required("name").asString(),
        json.required("uid").asString(),
        json.required("version").asString(),
        JsonTrees.textOrNull(json.path("model")),
        JsonTrees.textOrNull(json.path("driver")),
        json.required("health").asString(),
        JsonTrees.textOrNull(json.path("problem")),
        json.required("gpus").longValue());
  }
}
