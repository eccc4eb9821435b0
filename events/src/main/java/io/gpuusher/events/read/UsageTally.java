package io.gpuusher.events.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.format.json.BadInput;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Works out from the topic's events how long each pod held its GPUs, and passes that to {@link
 * UsageLines}. The events may come in any order and with duplicates, and each pod is counted once.
 */
public final class UsageTally {
  /**
   * A pod whose release has not been read. Times are in epoch milliseconds, which take less memory
   * than instants.
   *
   * @param heldUntil the last time at which the pod is known to have run
   * @param reportedAt when an event last reported the pod as running
   */
  private record Holding(
      String source,
      List<UsageLines.Charge> charges,
      long since,
      long heldUntil,
      long reportedAt) {}

  private final UsageLines lines;
  private final EventFilter filter;
  private final Map<Long, Holding> running = new HashMap<>();
  private final Set<Long> released = new HashSet<>();
  private final Map<String, Long> lastSnapshots = new HashMap<>();
  private final Map<String, Usage.Gap> gaps = new LinkedHashMap<>();
  private long estimated;
  private long repeats;
  private long unreadable;

  public UsageTally(UsageLines lines, EventFilter filter) {
    this.lines = lines;
    this.filter = filter;
  }

  public void skip() {
    unreadable++;
  }

  public void add(ReceivedEvent event, Instant sent) {
    try {
      lines.notice(event);
      if (event.is(EventType.STREAM_SNAPSHOT)) {
        snapshot(event);
      } else if (event.is(EventType.STREAM_GAP)) {
        gap(event);
      } else if (event.is(EventType.POD_PLACED) && filter.test(event)) {
        place(event, sent);
      } else if (event.is(EventType.POD_RELEASED) && filter.test(event)) {
        release(event);
      }
    } catch (JacksonException
        | DateTimeException
        | IllegalArgumentException
        | ArithmeticException e) {
      skip();
    }
  }

  /**
   * Returns the report. Call this once, after the last event.
   *
   * @param runningUntil if set, pods that are not yet released are counted up to this time
   * @throws BadInput if the name of a price is unknown or ambiguous
   */
  public Usage total(@Nullable Instant runningUntil) {
    long open = 0;
    for (Holding pod : running.values()) {
      Instant since = Instant.ofEpochMilli(pod.since());
      if (pod.reportedAt() < lastSnapshots.getOrDefault(pod.source(), Long.MIN_VALUE)) {
        // A later snapshot lacks the pod, so it has ended and its release was lost.
        estimated +=
            lines.count(
                    pod.charges(),
                    since,
                    Instant.ofEpochMilli(pod.heldUntil()),
                    OptionalDouble.empty())
                ? 1
                : 0;
      } else if (lines.touches(since, Instant.MAX)) {
        open++;
        if (runningUntil != null) {
          lines.count(pod.charges(), since, runningUntil, OptionalDouble.empty());
        }
      }
    }
    return lines.report(List.copyOf(gaps.values()), open, estimated, repeats, unreadable);
  }

  private void place(ReceivedEvent event, Instant sent) {
    long key = keyOf(event, event.data());
    Holding known = running.get(key);
    repeats +=
        released.contains(key) || (known != null && known.heldUntil() == known.since()) ? 1 : 0;
    hold(event, event.data(), Long.MIN_VALUE, sent.toEpochMilli());
  }

  private void snapshot(ReceivedEvent event) {
    long asOf = time(event.data(), "asOf").toEpochMilli();
    event.pods().filter(filter::allows).forEach(pod -> hold(event, pod, asOf, asOf));
    if (event.endsSnapshot()) {
      lastSnapshots.merge(event.source(), asOf, Math::max);
    }
  }

  private void hold(ReceivedEvent event, JsonNode pod, long heldUntil, long reportedAt) {
    long key = keyOf(event, pod);
    if (!released.contains(key)) {
      long since = time(pod, "placedAt").toEpochMilli();
      running.merge(
          key,
          new Holding(
              event.source().intern(),
              lines.chargesOf(event.source(), pod),
              since,
              Math.max(since, heldUntil),
              reportedAt),
          (first, next) ->
              new Holding(
                  first.source(),
                  first.charges(),
                  first.since(),
                  Math.max(first.heldUntil(), next.heldUntil()),
                  Math.max(first.reportedAt(), next.reportedAt())));
    }
  }

  private void release(ReceivedEvent event) {
    JsonNode pod = event.data();
    long key = keyOf(event, pod);
    List<UsageLines.Charge> charges = lines.chargesOf(event.source(), pod);
    Instant start = time(pod, "placedAt");
    Instant end = time(pod, "releasedAt");
    if (!released.add(key)) {
      repeats++;
      return;
    }
    running.remove(key);
    if (lines.count(charges, start, end, idleShareOf(pod))
        && pod.path("estimated").asBoolean(false)) {
      estimated++;
    }
  }

  /** Returns the idle fraction of a released pod's GPU time, unless its event does not state it. */
  private static OptionalDouble idleShareOf(JsonNode pod) {
    JsonNode idle = pod.path("idleGpuSeconds");
    double held = pod.path("gpuSeconds").asDouble(0);
    return idle.isNumber() && idle.asDouble() >= 0 && held > 0
        ? OptionalDouble.of(Math.min(1, idle.asDouble() / held))
        : OptionalDouble.empty();
  }

  private void gap(ReceivedEvent event) {
    Instant from = JsonTrees.instantOrNull(event.data().path("from"));
    var gap = new Usage.Gap(from, time(event.data(), "to"), event.text("/data/cause"));
    if (lines.touches(requireNonNullElse(from, Instant.MIN), gap.to())
        && gaps.putIfAbsent(event.identity(), gap) != null) {
      repeats++;
    }
  }

  private static Instant time(JsonNode data, String field) {
    return Instant.parse(data.path(field).asString(""));
  }

  /**
   * Returns 64 bits of a digest of the pod's source and UID, which saves memory. With ten million
   * pods, two keys collide in about one report of 400,000.
   */
  private static long keyOf(ReceivedEvent event, JsonNode pod) {
    String uid = pod.path("pod").path("uid").asString("");
    if (uid.isEmpty()) {
      throw new IllegalArgumentException("an event names no pod");
    }
    UUID digest = UUID.nameUUIDFromBytes((event.source() + " " + uid).getBytes(UTF_8));
    return digest.getMostSignificantBits() ^ digest.getLeastSignificantBits();
  }
}
