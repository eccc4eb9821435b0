package io.gpuusher.events;

import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.events.publish.EventSink;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** A broker that can be down, or lose the answer to a send that it has stored. */
final class Topic {
  final List<JsonNode> records = new ArrayList<>();
  boolean down;
  String id = "first";
  long start;
  Predicate<String> rejects = body -> false;
  Predicate<String> refuses = body -> false;
  Predicate<String> losesAnswerTo = body -> false;

  /** Returns one replica's connection to the topic, which works while {@code reached} is true. */
  EventSink reachedWhile(BooleanSupplier reached) {
    return new EventSink() {
      @Override
      public TopicState connect() throws Unavailable {
        if (down || !reached.getAsBoolean()) {
          throw new Unavailable("down");
        }
        return new TopicState(id, List.of(start), List.of((long) records.size()));
      }

      @Override
      public CompletableFuture<Void> send(String key, String body) {
        if (down || !reached.getAsBoolean() || refuses.test(body)) {
          return CompletableFuture.failedFuture(new Unavailable("refused"));
        }
        if (rejects.test(body)) {
          return CompletableFuture.failedFuture(new Refused("too large"));
        }
        records.add(JsonTrees.parse(body));
        return losesAnswerTo.test(body)
            ? CompletableFuture.failedFuture(new Unavailable("timed out"))
            : CompletableFuture.completedFuture(null);
      }

      @Override
      public void close() {}
    };
  }

  /** Returns the events as a consumer sees them after dropping duplicates by ID. */
  List<JsonNode> distinct() {
    Set<String> seen = new HashSet<>();
    return records.stream().filter(event -> seen.add(event.get("id").asString())).toList();
  }

  int repeats() {
    return records.size() - distinct().size();
  }

  /**
   * Returns the verbs of a pod's events, such as {@code observed}. A star marks a reconstructed
   * event, as in {@code placed*}.
   */
  List<String> podEvents(String uid) {
    return distinct().stream()
        .filter(event -> event.at("/data/pod/uid").asString("").equals(uid))
        .map(event -> verb(event) + (event.at("/data/reconstructed").asBoolean() ? "*" : ""))
        .toList();
  }

  List<JsonNode> data(EventType type) {
    return distinct().stream()
        .filter(event -> event.get("type").asString().equals(type.wireName()))
        .map(event -> event.get("data"))
        .toList();
  }

  List<String> gaps() {
    return data(EventType.STREAM_GAP).stream().map(gap -> gap.get("cause").asString()).toList();
  }

  static String verb(JsonNode event) {
    return event.get("type").asString().split("\\.", -1)[3];
  }
}
