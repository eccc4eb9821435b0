package io.gpuusher.events.model;

import io.gpuusher.format.json.Json;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Builds {@code stream.snapshot} events, and tells whether one still stands for what is lost. */
public final class SnapshotEvents {
  private SnapshotEvents() {}

  /**
   * One part of the list of running pods.
   *
   * @param offsets where each partition ended before the first part was sent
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

  /** Whether a topic whose partitions start as given has lost only records before the offsets. */
  public static boolean covers(List<Long> offsets, List<Long> starts) {
    return IntStream.range(0, starts.size())
        .allMatch(each -> starts.get(each) <= (each < offsets.size() ? offsets.get(each) : 0));
  }
}
