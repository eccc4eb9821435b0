package io.gpuusher.events.outbox;

import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.model.GapEvents;
import java.sql.SQLException;

/** Drops the rows that another replica's checkpoint proves to be in Kafka. In doubt, they stay. */
final class Trimming {
  private Trimming() {}

  /** Of the rows whose sequence is below {@code before}. */
  static void trim(Sql sql, Checkpoint checkpoint, long before) throws SQLException {
    for (UnwatchedSpan span : checkpoint.unwatched()) {
      keepWhatWasMissed(sql, span);
    }
    byPosition(sql, checkpoint.mark(), Math.min(before, endOfHistory(sql, checkpoint.mark())));
    for (WatchedKind kind : WatchedKind.values()) {
      byDigest(sql, kind, checkpoint.mark(), before);
    }
  }

  private static void keepWhatWasMissed(Sql sql, UnwatchedSpan span) throws SQLException {
    sql.update(
        """
        UPDATE outbox INDEXED BY by_key SET owed = 1 WHERE owed = 0 AND pods > ? AND key IN
          (SELECT key FROM outbox WHERE ended_after < ? AND bound > ?)""",
        span.acknowledged(),
        span.resumed(),
        span.known());
  }

  /** A restore of etcd gives out versions again, so an earlier mark cannot speak for later rows. */
  private static long endOfHistory(Sql sql, WatchMark mark) throws SQLException {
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
    // Nothing may follow a pod's release, whatever the node watch has reached.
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

  /** An equal digest speaks only for the rows before the first one that was seen live. */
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
