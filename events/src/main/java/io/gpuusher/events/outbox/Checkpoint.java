package io.gpuusher.events.outbox;

import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.model.GapEvents;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * What the publisher tells the others: Kafka has all up to the mark, but for the unwatched spans.
 *
 * @param topicId Kafka's id of the topic that has it; empty until a publisher has reached one
 */
public record Checkpoint(WatchMark mark, List<UnwatchedSpan> unwatched, String topicId) {
  public static final Checkpoint NONE = new Checkpoint(WatchMark.NONE, List.of(), "");
  private static final int SPANS_KEPT = 32;

  /** In normal running, a mark's time trails its versions by up to this much. */
  static final Duration CONFIRMATION_LAG = Duration.ofSeconds(3);

  /** Moves on to a replica's own mark, unless that is the older one. */
  public Checkpoint reaching(WatchMark own) {
    if (own.watchedUntil().isBefore(mark.watchedUntil())) {
      return this;
    }
    return new Checkpoint(own, unwatched, topicId);
  }

  public Checkpoint inTopic(String id) {
    return new Checkpoint(mark, unwatched, id);
  }

  /**
   * A restored etcd reuses resource versions, so such a gap clears them and keeps only the time.
   */
  public Checkpoint afterGap(OutboxRow gap) {
    return mayPrecedeRestore(gap)
        ? new Checkpoint(WatchMark.NONE.until(mark.watchedUntil()), unwatched, topicId)
        : this;
  }

  /**
   * A replica that was down or behind when etcd was restored does not see its own versions go back.
   * The sign is then that its list is later than this checkpoint, and yet has no higher version.
   * {@link Trimming} applies the same test to stored gaps.
   */
  private boolean mayPrecedeRestore(OutboxRow gap) {
    DeliveryProof list = gap.proof();
    return GapEvents.causeOf(gap.body()).equals(GapCause.CLUSTER_RESTORED.code())
        || (list.kind() == WatchedKind.PODS
            && list.digest() != null
            && list.pods() <= mark.pods()
            && !gap.recordedAt().isBefore(mark.watchedUntil().plus(CONFIRMATION_LAG)));
  }

  /** The checkpoint of a publisher that admits the given gap, with the span that the gap ends. */
  public Checkpoint steppingOver(OutboxRow gap) {
    if (gap.proof().kind() != WatchedKind.PODS) {
      return afterGap(gap);
    }
    long known = gap.before().pods();
    long resumed = gap.proof().pods();
    // Spans that end later belong to a history that an etcd restore has undone.
    var spans =
        new ArrayList<>(unwatched.stream().filter(span -> span.resumed() < resumed).toList());
    // After a restore, the publisher has also missed all that others saw of the lost history.
    spans.add(
        mayPrecedeRestore(gap)
            ? new UnwatchedSpan(known, 0, Math.max(resumed, mark.pods() + 1))
            : new UnwatchedSpan(known, Math.max(known, mark.pods()), resumed));
    int from = Math.max(0, spans.size() - SPANS_KEPT);
    return new Checkpoint(
        afterGap(gap).mark(), List.copyOf(spans.subList(from, spans.size())), topicId);
  }
}
