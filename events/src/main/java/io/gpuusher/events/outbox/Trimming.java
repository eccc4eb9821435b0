package io.gpuusher.events.outbox;

import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.model.GapEvents;
import java.sql.SQLException;

/**
 * Deletes a replica's copies of the events that another replica's {@link Checkpoint} proves to be
 * in Kafka.
 *
 * <p>This is the only place where billing events are deleted without having been sent, so every
 * rule errs towards keeping a row. A row that is kept needlessly causes at worst a duplicate, which
 * consumers drop. A row that is deleted wrongly may never be billed.
 *
 * <p>There are three steps. First, the rows of pods that the publisher never saw are marked as
 * owed, which exempts them from the other two. Second, rows are deleted whose resource versions the
 * checkpoint has reached. Third, rows that came from a list are deleted if the checkpoint has the
 * same digest.
 */
final class Trimming {
  private Trimming() {}

  /** Trims the rows whose sequence number is below {@code before}. */
  static void trim(Sql sql, Checkpoint checkpoint, long before) throws SQLException {
    for (UnwatchedSpan span : checkpoint.unwatched()) {
      markOwedRows(sql, span);
    }
    byPosition(
        sql, checkpoint.mark(), Math.min(before, firstRowAfterRestore(sql, checkpoint.mark())));
    for (WatchedKind kind : WatchedKind.values()) {
      byDigest(sql, kind, checkpoint.mark(), before);
    }
  }

  private static void markOwedRows(Sql sql, UnwatchedSpan span) throws SQLException {
    sql.update(
        """
        UPDATE outbox INDEXED BY by_key SET owed = 1 WHERE owed = 0 AND pods > ? AND key IN
          (SELECT key FROM outbox WHERE ended_after < ? AND bound > ?)""",
        span.acknowledged(),
        span.resumed(),
        span.known());
  }

  /**
   * Returns the sequence number of the first gap that shows a restore of etcd after the mark was
   * made. A restored etcd reuses resource versions, so the mark's versions prove nothing about the
   * rows from there on.
   */
  private static long firstRowAfterRestore(Sql sql, WatchMark mark) throws SQLException {
    return sql.number(
        """
        SELECT coalesce(min(sequence), 9223372036854775807) FROM outbox INDEXED BY by_key
        WHERE key = ? AND recorded_at >= ? AND (body ->> '$.data.cause' = ?
          OR (lane = 'PODS' AND digest NOT NULL AND pods <= ? AND recorded_at >= ?))""",
        GapEvents.KEY,
        mark.watchedUntil().toEpochMilli(),
        GapCause.CLUSTER_RESTORED.code(),
        mark.pods(),
        mark.watchedUntil().plus(Checkpoint.CONFIRMATION_LAG).toEpochMilli());
  }

  private static void byPosition(Sql sql, WatchMark mark, long before) throws SQLException {
    // A release is the last event of a pod's bill. Once it has been published, all the pod's rows
    // go, even those that wait for the node watch, so that none is sent after the release.
    sql.update(
        """
        DELETE FROM outbox WHERE owed = 0 AND key IN
          (SELECT key FROM outbox INDEXED BY by_pods
           WHERE pods <= ? AND ended_after NOT NULL AND owed = 0 AND sequence < ?)""",
        mark.pods(),
        before);
    sql.update(
        """
        DELETE FROM outbox INDEXED BY by_pods
        WHERE pods <= ? AND nodes <= ? AND owed = 0 AND (gap = 0 OR recorded_at < ?)
          AND sequence < ?""",
        mark.pods(),
        mark.nodes(),
        mark.watchedUntil().toEpochMilli(),
        before);
  }

  /**
   * Deletes rows that were reconstructed from a list, if the publisher has arrived at the same set
   * of objects. An equal digest covers only the rows before the first change that the watch
   * delivered with a version.
   */
  private static void byDigest(Sql sql, WatchedKind kind, WatchMark mark, long before)
      throws SQLException {
    long last =
        sql.number(
            """
            SELECT coalesce(max(sequence), 0) FROM outbox
            WHERE lane = ?1 AND digest = ?2 AND recorded_at < ?3 AND sequence < coalesce(
              (SELECT min(sequence) FROM outbox WHERE lane = ?1 AND owed = 0 AND digest IS NULL),
              9223372036854775807)""",
            kind.name(),
            mark.digest(kind),
            mark.watchedUntil().toEpochMilli());
    sql.update(
        "DELETE FROM outbox WHERE lane = ? AND sequence <= ? AND owed = 0",
        kind.name(),
        Math.min(last, before - 1));
  }
}
