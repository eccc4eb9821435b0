package io.gpuusher.events.transition;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.node.Node;
import io.gpuusher.events.model.Event;
import io.gpuusher.events.model.EventType;
import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Derives the {@code node.changed} events, which report that a GPU node was added or removed, or
 * changed its driver or health.
 */
final class NodeEvents {
  private NodeEvents() {}

  /**
   * Compares a node with its reported state. {@code node} is the Node that now has the name, with
   * or without GPUs, or null if there is none.
   */
  static Transition seen(
      @Nullable ReportedNode known, @Nullable Node node, Observation observation) {
    ReportedNode now = node != null && node.isGpuNode() ? ReportedNode.of(node) : null;
    if (known != null && now != null && known.isLike(now)) {
      return new Transition(known, List.of());
    }
    List<Event> events = new ArrayList<>();
    boolean sameObject = known != null && node != null && known.uid().equals(node.uid());
    if (known != null && (now == null || !sameObject)) {
      // A Node is deleted only once, but can lose its GPUs repeatedly, so that event's ID needs the
      // resource version.
      String version = sameObject ? requireNonNull(node).resourceVersion() + "-removed" : "deleted";
      events.add(event("removed", known, null, version, null, observation));
    }
    if (now != null && known != null && sameObject) {
      events.add(event("updated", known, now, versionOf(known, now), null, observation));
    } else if (now != null) {
      events.add(
          event("added", null, now, now.version(), requireNonNull(node).created(), observation));
    }
    return new Transition(now, events);
  }

  /**
   * Returns the part of the event's ID that distinguishes this change. An agent's Lease can expire
   * and a ResourceSlice can change while the Node's version stays the same, so the new values are
   * then added.
   */
  private static String versionOf(ReportedNode known, ReportedNode now) {
    return known.version().equals(now.version())
        ? now.version()
            + "-"
            + now.health()
            + (Objects.equals(known.driver(), now.driver()) ? "" : "-" + now.driver())
        : now.version();
  }

  private static Event event(
      String change,
      @Nullable ReportedNode before,
      @Nullable ReportedNode after,
      String version,
      @Nullable Instant time,
      Observation observation) {
    ReportedNode node = requireNonNull(after != null ? after : before);
    ObjectNode data =
        Json.object().put("node", node.name()).put("uid", node.uid()).put("change", change);
    data.set("before", before == null ? data.nullNode() : before.state());
    data.set("after", after == null ? data.nullNode() : after.state());
    return new Event(
        EventType.NODE_CHANGED,
        Event.id(node.uid(), EventType.NODE_CHANGED, version),
        node.name(),
        node.name(),
        requireNonNullElse(time, observation.seen()),
        observation.reconstructed(),
        data);
  }
}
