package io.gpuusher.events.outbox;

import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.model.GapEvents;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The publisher's statement, stored in the Lease, that Kafka has every event up to {@code mark},
 * except for pods that ran only within the {@code unwatched} spans. Standbys delete their own
 * copies of the events that it covers.
 *
 * @param topicId Kafka's ID of the topic that holds the events; empty until a publisher has
 *     connected
 */
public record Checkpoint(WatchMark mark, List<UnwatchedSpan> unwatched, String topicId) {
  public static final Checkpoint NONE = new Checkpoint(WatchMark.NONE, List.of(), "");
  private static final int SPANS_KEPT = 32;

  /**
   * In normal operation, a mark's {@code watchedUntil} trails its resource versions by up to this
   * much.
   */
  static final Duration CONFIRMATION_LAG = Duration.ofSeconds(3);

  /**
   * Returns the checkpoint with a replica's own mark, unless that mark is older than the current
   * one.
   */
  public Checkpoint advancedTo(WatchMark own) {
    if (own.watchedUntil().isBefore(mark.watchedUntil())) {
      return this;
    }
    return new Checkpoint(own, unwatched, topicId);
  }

  public Checkpoint inTopic(String id) {
    return new Checkpoint(mark, unwatched, id);
  }

  /**
   * Returns what this checkpoint still proves once the given gap is published. A restored etcd
   * reuses resource versions, so such a gap clears them and keeps only the time.
   */
  public Checkpoint afterGap(OutboxRow gap) {
    return mayPrecedeRestore(gap)
        ? new Checkpoint(WatchMark.NONE.until(mark.watchedUntil()), unwatched, topicId)
        : this;
  }

  /**
   * Returns whether etcd may have been restored between this checkpoint and the gap's end. A
   * replica that was down or behind at the restore does not see its own versions go back. The sign
   * is then that its list is later than this checkpoint and yet has no higher version. {@link
   * Trimming} applies the same test to stored gaps.
   */
  private boolean mayPrecedeRestore(OutboxRow gap) {
    DeliveryProof list = gap.proof();
    return GapEvents.causeOf(gap.body()).equals(GapCause.CLUSTER_RESTORED.code())
        || (list.kind() == WatchedKind.PODS
            && list.digest() != null
            && list.pods() <= mark.pods()
            && !gap.recordedAt().isBefore(mark.watchedUntil().plus(CONFIRMATION_LAG)));
  }

  /**
   * Returns the checkpoint of a replica that takes the Lease and publishes the given gap. It
   * records the gap as an {@link UnwatchedSpan}, so that a replica that did watch then keeps its
   * events.
   */
  public Checkpoint withUnwatchedSpanOf(OutboxRow gap) {
    if (gap.proof().kind() != WatchedKind.PODS) {
      return afterGap(gap);
    }
    long known = gap.before().pods();
    long resumed = gap.proof().pods();
    // A stored span that ends after this gap belongs to a history that a restore of etcd has
    // undone.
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
