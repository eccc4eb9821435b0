package io.gpuusher.events.read;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.model.SnapshotEvents;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Decides whether the topic still holds every event that a bill for a period needs. Retention
 * deletes old records and a topic can be replaced, and a bill made from what is left would silently
 * be too low.
 */
public final class TopicCoverage {
  /**
   * The current start of a partition.
   *
   * @param offset the first offset, which is above 0 once records have been deleted
   * @param sent when the first record was sent, or null if the partition is empty
   */
  public record Start(long offset, @Nullable Instant sent) {}

  private record Snapshot(String source, Instant sent, List<Long> offsets) {}

  private final Map<String, Instant> lastSent = new HashMap<>();
  private final List<Snapshot> snapshots = new ArrayList<>();
  private boolean replacesAnother;

  /** The earliest time at which a service is known to have been watching. */
  private Instant began = Instant.MAX;

  public void add(ReceivedEvent event, Instant sent) {
    lastSent.merge(event.source(), sent, (a, b) -> a.isAfter(b) ? a : b);
    began = Collections.min(List.of(began, sent, watchedAt(event).orElse(sent)));
    JsonNode data = event.data();
    if (event.is(EventType.STREAM_GAP)) {
      replacesAnother |= data.path("cause").asString("").equals(GapCause.TOPIC_LOST.code());
    } else if (event.endsSnapshot()) {
      List<Long> offsets = data.path("offsets").valueStream().map(each -> each.asLong(0)).toList();
      snapshots.add(new Snapshot(event.source(), sent, offsets));
    }
  }

  /**
   * Returns a time at which the event shows that a service was watching. An event may wait in the
   * outbox for days, so this can be earlier than its record's time. Only events that were seen as
   * they happened count, because the first list also finds pods that were placed long before the
   * service ran.
   */
  private static Optional<Instant> watchedAt(ReceivedEvent event) {
    boolean seenThen =
        event.is(EventType.NODE_CHANGED)
            || event.is(EventType.STREAM_GAP)
            || (event.is(EventType.POD_PLACED)
                && !event.data().path("reconstructed").asBoolean(false));
    return seenThen ? event.time() : Optional.empty();
  }

  /**
   * Returns why no complete bill can be made for the period, or empty if one can. A {@code since}
   * of {@link Instant#MIN} means the beginning of the stream.
   */
  public Optional<String> fault(
      List<Start> starts, Instant since, Instant until, boolean withRunning, Instant now) {
    Instant complete = completeSince(starts, now);
    if (since.isBefore(complete)) {
      return Optional.of("the topic has lost earlier events, and is " + completeFrom(complete));
    }
    if (lastSent.isEmpty()) {
      return Optional.of(
          "the topic holds no events, so no time before "
              + now.truncatedTo(ChronoUnit.SECONDS)
              + " is complete");
    }
    // Once records have been deleted, the remaining ones no longer show when the stream began.
    boolean whole = complete.equals(Instant.MIN);
    if (whole && (since.equals(Instant.MIN) ? !until.isAfter(began) : since.isBefore(began))) {
      return Optional.of("the stream began later, and the topic is " + completeFrom(began));
    }
    return withRunning && awaitsSnapshot(starts, since)
        ? Optional.of(
            "the topic has lost events, and no service has listed the running pods since; start or upgrade the service, or give --no-include-running")
        : Optional.empty();
  }

  private static String completeFrom(Instant time) {
    Instant second = time.plusNanos(999_999_999).truncatedTo(ChronoUnit.SECONDS);
    return "complete only from %s on; give --since %<s or later".formatted(second);
  }

  /**
   * Returns whether a pod may be running whose events have all been deleted, with no snapshot since
   * to show it.
   */
  public boolean awaitsSnapshot(List<Start> starts, Instant since) {
    if (!replacesAnother && starts.stream().allMatch(start -> start.offset() == 0)) {
      return false;
    }
    Set<String> listed = validSnapshots(starts).map(Snapshot::source).collect(Collectors.toSet());
    return listed.isEmpty()
        || lastSent.entrySet().stream()
            .anyMatch(
                source -> !source.getValue().isBefore(since) && !listed.contains(source.getKey()));
  }

  /**
   * Returns the time from which the topic is complete. Deleted records were sent before the
   * remaining ones, and an event is sent after what it reports, so nothing later than the first
   * remaining record is missing.
   */
  private Instant completeSince(List<Start> starts, Instant now) {
    Instant lostBefore =
        validSnapshots(starts).map(Snapshot::sent).min(Comparator.naturalOrder()).orElse(now);
    Stream<Instant> deleted =
        starts.stream()
            .filter(start -> start.offset() > 0)
            .map(
                start ->
                    Collections.min(List.of(requireNonNullElse(start.sent(), now), lostBefore)));
    Optional<Instant> made =
        starts.stream()
            .flatMap(start -> Stream.ofNullable(start.sent()))
            .min(Comparator.naturalOrder())
            .filter(first -> replacesAnother);
    return Stream.concat(deleted, made.stream()).max(Comparator.naturalOrder()).orElse(Instant.MIN);
  }

  /** Returns the snapshots that were taken after the last deleted record. */
  private Stream<Snapshot> validSnapshots(List<Start> starts) {
    List<Long> offsets = starts.stream().map(Start::offset).toList();
    return snapshots.stream()
        .filter(snapshot -> SnapshotEvents.covers(snapshot.offsets(), offsets));
  }
}
