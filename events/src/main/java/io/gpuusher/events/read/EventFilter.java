package io.gpuusher.events.read;

import io.gpuusher.events.model.EventType;
import java.util.Set;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/**
 * Selects the events that {@code usher events} shows. An empty set does not restrict anything. A
 * gap matches every namespace and node, since it may concern any of them.
 */
public record EventFilter(Set<String> namespaces, Set<String> nodes, Set<EventType> types)
    implements Predicate<ReceivedEvent> {

  @Override
  public boolean test(ReceivedEvent event) {
    if (!types.isEmpty() && types.stream().noneMatch(event::is)) {
      return false;
    }
    return event.is(EventType.STREAM_GAP) || allows(event.data());
  }

  boolean allows(JsonNode data) {
    return allows(namespaces, namespaceOf(data)) && allows(nodes, nodeOf(data));
  }

  static String namespaceOf(JsonNode data) {
    return data.path("pod").path("namespace").asString("");
  }

  static String nodeOf(JsonNode data) {
    return data.path("node").asString("");
  }

  private static boolean allows(Set<String> wanted, String value) {
    return wanted.isEmpty() || wanted.contains(value);
  }
}
