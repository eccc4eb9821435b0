package io.gpuusher.events.model;

import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds {@code stream.snapshot} events, which list the running pods. A snapshot lets a consumer
 * bill a pod whose {@code pod.placed} event has expired from the topic.
 */
public final class SnapshotEvents {
  private SnapshotEvents() {}

  /**
   * Creates one part of a snapshot.
   *
   * @param offsets the end offset of each partition before the first part was sent
   */
  public static Event part(
      Instant taken, Instant asOf, List<Long> offsets, int part, boolean last, ArrayNode pods) {
    ObjectNode data =
        Json.object().put("asOf", asOf.toString()).put("part", part).put("last", last);
    offsets.forEach(data.putArray("offsets")::add);
    data.set("pods", pods);
    String id =
        Event.id(GapEvents.KEY, EventType.STREAM_SNAPSHOT, taken.toEpochMilli() + "-" + part);
    return new Event(
        EventType.STREAM_SNAPSHOT, id, GapEvents.KEY, GapEvents.KEY, taken, false, data);
  }

  /**
   * Returns whether a snapshot that was taken at {@code offsets} makes up for every record that the
   * topic has deleted, given the offsets at which its partitions now start.
   */
  public static boolean covers(List<Long> offsets, List<Long> starts) {
    return IntStream.range(0, starts.size())
        .allMatch(each -> starts.get(each) <= (each < offsets.size() ? offsets.get(each) : 0));
  }
}
