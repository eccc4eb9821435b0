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

/** Tells from a topic's events and from where it starts which periods it can still bill. */
public final class TopicCoverage {
  /**
   * The start of a partition.
   *
   * @param offset above 0 once records have been deleted
   * @param sent of its first record; null when it has none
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
   * An event may wait in the outbox for days, so its own time can show an earlier start than its
   * record's. That holds only for what was seen as it happened: the first list also finds pods that
   * were placed long before the service ran.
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
   * Why no whole bill can be made for the period; empty when one can. A {@code since} of {@link
   * Instant#MIN} stands for the beginning of the stream.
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
    // Once records are lost, the ones that are left no longer show when the stream began.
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

  /** Whether a pod may be running of which the topic has no event left. */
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

  /** What is lost was sent before what is left, and an event is sent after what it reports. */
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

  /** The snapshots that were taken after all that is lost. */
  private Stream<Snapshot> validSnapshots(List<Start> starts) {
    List<Long> offsets = starts.stream().map(Start::offset).toList();
    return snapshots.stream()
        .filter(snapshot -> SnapshotEvents.covers(snapshot.offsets(), offsets));
  }
}
