package io.gpuusher.events.transition;

import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.events.outbox.WatchedKind;
import java.time.DateTimeException;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The {@link ReportedState} of every GPU pod and node, with a running digest of each kind. Only the
 * journal's thread may change it, but other threads may read the states.
 */
public final class ReportedStates {
  private final Map<String, ReportedState> states = new ConcurrentHashMap<>();
  private final Map<WatchedKind, Long> digests = new EnumMap<>(WatchedKind.class);

  /**
   * Loads one state from the store.
   *
   * @throws IllegalArgumentException if the text is damaged
   */
  public void restore(String key, String text) {
    try {
      JsonNode json = JsonTrees.parse(text);
      put(key, ReportedNode.isKey(key) ? ReportedNode.fromJson(json) : ReportedPod.fromJson(json));
    } catch (JacksonException | DateTimeException e) {
      throw new IllegalArgumentException("the reported state of " + key + " cannot be read", e);
    }
  }

  /** Returns every state by its key, in the form in which it is stored. */
  public Stream<Map.Entry<String, String>> texts() {
    return states.entrySet().stream()
        .map(entry -> Map.entry(entry.getKey(), JsonTrees.write(entry.getValue().toJson())));
  }

  /** Returns the event data of each pod that is placed and not yet released. */
  public Stream<ObjectNode> running() {
    return states.values().stream()
        .flatMap(
            reported ->
                reported instanceof ReportedPod pod && pod.binding() != null && !pod.released()
                    ? Stream.of(pod.eventData())
                    : Stream.empty());
  }

  public int size() {
    return states.size();
  }

  @Nullable ReportedState get(String key) {
    return states.get(key);
  }

  Stream<String> keys(WatchedKind kind) {
    return states.entrySet().stream()
        .filter(entry -> entry.getValue().kind() == kind)
        .map(Map.Entry::getKey);
  }

  long digest(WatchedKind kind) {
    return digests.getOrDefault(kind, 0L);
  }

  void put(String key, @Nullable ReportedState reported) {
    ReportedState before = reported == null ? states.remove(key) : states.put(key, reported);
    if (before != null) {
      digests.merge(before.kind(), -before.hash(), Long::sum);
    }
    if (reported != null) {
      digests.merge(reported.kind(), reported.hash(), Long::sum);
    }
  }
}
