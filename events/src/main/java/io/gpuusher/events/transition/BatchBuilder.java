package io.gpuusher.events.transition;

import io.gpuusher.events.model.Event;
import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.events.outbox.Batch;
import io.gpuusher.events.outbox.DeliveryProof;
import io.gpuusher.events.outbox.OutboxRow;
import io.gpuusher.events.outbox.WatchMark;
import io.gpuusher.events.outbox.WatchedKind;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Collects the events and state changes of the next {@link Batch}. The shared {@link
 * ReportedStates} change only in {@link #commit}, which the journal calls once the store has
 * accepted the batch.
 */
public final class BatchBuilder {
  /** The settings that apply to every event. */
  public record Options(String source, PodDetails podDetails) {}

  private final ReportedStates reportedStates;
  private final Options options;
  private final Map<String, Optional<ReportedState>> changed = new HashMap<>();
  private final Map<WatchedKind, Long> digests = new EnumMap<>(WatchedKind.class);
  private final List<OutboxRow> rows = new ArrayList<>();
  private final List<EventType> types = new ArrayList<>();
  private WatchMark mark;

  public BatchBuilder(ReportedStates reportedStates, Options options, WatchMark mark) {
    this.reportedStates = reportedStates;
    this.options = options;
    this.mark = mark;
    for (WatchedKind kind : WatchedKind.values()) {
      digests.put(kind, reportedStates.digest(kind));
    }
  }

  public int size() {
    return rows.size() + changed.size();
  }

  public List<EventType> types() {
    return types;
  }

  public Batch batch() {
    Map<String, String> texts = new HashMap<>();
    changed.forEach(
        (key, reported) ->
            texts.put(key, reported.map(kept -> JsonTrees.write(kept.toJson())).orElse("")));
    return new Batch(rows, texts, mark);
  }

  public void commit() {
    changed.forEach((key, reported) -> reportedStates.put(key, reported.orElse(null)));
  }

  void watchedUntil(Instant time) {
    if (time.isAfter(mark.watchedUntil())) {
      mark = mark.until(time);
    }
  }

  WatchMark mark() {
    return mark;
  }

  void moveTo(WatchMark next) {
    mark = next;
  }

  PodDetails podDetails() {
    return options.podDetails();
  }

  long digest(WatchedKind kind) {
    return digests.getOrDefault(kind, 0L);
  }

  @Nullable ReportedPod pod(String uid) {
    return (ReportedPod) reported(uid);
  }

  @Nullable ReportedNode node(String name) {
    return (ReportedNode) reported(ReportedNode.key(name));
  }

  void keep(String key, @Nullable ReportedState reported) {
    ReportedState before = reported(key);
    if (Objects.equals(before, reported)) {
      return;
    }
    changed.put(key, Optional.ofNullable(reported));
    if (before != null) {
      digests.merge(before.kind(), -before.hash(), Long::sum);
    }
    if (reported != null) {
      digests.merge(reported.kind(), reported.hash(), Long::sum);
    }
  }

  void add(Event event, Instant recordedAt, DeliveryProof proof) {
    boolean gap = event.type() == EventType.STREAM_GAP;
    rows.add(
        new OutboxRow(
            0,
            event.key(),
            event.toJson(options.source()),
            gap,
            event.isEstimated(),
            recordedAt,
            mark,
            proof,
            false));
    types.add(event.type());
  }

  private @Nullable ReportedState reported(String key) {
    Optional<ReportedState> pending = changed.get(key);
    return pending == null ? reportedStates.get(key) : pending.orElse(null);
  }
}
