package io.gpuusher.events.outbox;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.events.model.DataLimits;
import io.gpuusher.events.model.JsonTrees;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * The SQL that reads and writes one outbox database. {@link Schema} explains the stored names, and
 * {@link Outbox} handles failures.
 */
record Tables(Sql sql) {
  private static final int LONG_BODY = 4096;

  String id() throws SQLException {
    return sql.list("SELECT id FROM state", row -> row.getString(1)).get(0);
  }

  /** Returns the stored mark, or empty if no batch has been written yet. */
  Optional<WatchMark> mark() throws SQLException {
    return sql
        .list("SELECT mark FROM state WHERE mark NOT NULL", row -> mark(row.getString(1)))
        .stream()
        .findFirst();
  }

  Backlog backlog() throws SQLException {
    List<Instant> oldest =
        sql.list(
            "SELECT recorded_at FROM outbox ORDER BY sequence LIMIT 1",
            row -> Instant.ofEpochMilli(row.getLong(1)));
    return new Backlog(
        sql.number("SELECT depth FROM state"),
        sql.number("SELECT bytes FROM state"),
        oldest.isEmpty() ? null : oldest.get(0),
        sql.number("SELECT EXISTS (SELECT 1 FROM outbox WHERE owed = 1)") == 1);
  }

  long lastSequence() throws SQLException {
    return sql.number("SELECT coalesce(max(sequence), 0) FROM outbox");
  }

  void rowsAfter(long sequence, int limit, Consumer<OutboxRow> each) throws SQLException {
    String query = "SELECT * FROM outbox WHERE sequence > ? ORDER BY sequence LIMIT ?";
    sql.each(query, Tables::row, each, sequence, limit);
  }

  /**
   * Passes every reported state to the consumer. If the consumer rejects a state, the remaining
   * states are still read, and the database is reported as damaged at the end.
   */
  void states(BiConsumer<String, String> each) throws SQLException {
    List<IllegalArgumentException> unreadable = new ArrayList<>();
    sql.each(
        "SELECT coalesce(object, ''), coalesce(account, '') FROM accounts",
        row -> Map.entry(row.getString(1), row.getString(2)),
        entry -> {
          try {
            each.accept(entry.getKey(), entry.getValue());
          } catch (IllegalArgumentException e) {
            unreadable.add(e);
          }
        });
    if (!unreadable.isEmpty()) {
      throw Schema.damaged(String.valueOf(unreadable.get(0).getMessage()));
    }
  }

  /** Writes a batch in one transaction, numbering its rows from {@code lastSequence + 1}. */
  void append(Batch batch, long lastSequence, boolean withStates) throws SQLException {
    sql.transaction(
        () -> {
          putMark(batch.mark());
          long sequence = lastSequence;
          for (OutboxRow row : batch.rows()) {
            insert(row.numbered(++sequence));
          }
          if (withStates) {
            for (Map.Entry<String, String> reported : batch.states().entrySet()) {
              putState(reported.getKey(), reported.getValue());
            }
          }
        });
  }

  void insert(OutboxRow row) throws SQLException {
    DeliveryProof proof = row.proof();
    DeliveryProof.Life life = proof.life();
    sql.update(
        "INSERT INTO outbox VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        row.sequence(),
        row.key(),
        row.gap(),
        row.recordedAt().toEpochMilli(),
        proof.kind().name(),
        proof.pods(),
        proof.nodes(),
        proof.digest(),
        life == null ? null : life.bound(),
        life == null ? null : life.endedAfter(),
        row.owed(),
        JsonTrees.write(row.before().toJson()),
        row.body());
  }

  /** Replaces this database's rows, mark and states in one transaction. */
  void overwrite(Tables from, WatchMark mark, Stream<Map.Entry<String, String>> states)
      throws SQLException {
    sql.transaction(
        () -> {
          sql.update("DELETE FROM outbox");
          putMark(mark);
          List<OutboxRow> rows = new ArrayList<>();
          do {
            long last = rows.isEmpty() ? 0 : rows.get(rows.size() - 1).sequence();
            rows.clear();
            from.rowsAfter(last, 500, rows::add);
            for (OutboxRow row : rows) {
              insert(row);
            }
          } while (!rows.isEmpty());
          replaceStates(states);
        });
  }

  /**
   * Replaces all reported states. Only those that differ are written, because a nearly full disk
   * has little room for the rollback journal.
   */
  void replaceStates(Stream<Map.Entry<String, String>> states) throws SQLException {
    Set<String> gone =
        new HashSet<>(sql.list("SELECT object FROM accounts", row -> row.getString(1)));
    for (var each = states.iterator(); each.hasNext(); ) {
      Map.Entry<String, String> reported = each.next();
      gone.remove(reported.getKey());
      putState(reported.getKey(), reported.getValue());
    }
    for (String object : gone) {
      putState(object, "");
    }
  }

  void delete(OutboxRow row) throws SQLException {
    sql.update("DELETE FROM outbox WHERE sequence = ?", row.sequence());
  }

  void putState(String object, String reported) throws SQLException {
    if (reported.isEmpty()) {
      sql.update("DELETE FROM accounts WHERE object = ?", object);
    } else {
      sql.update(
          "INSERT INTO accounts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET account = ?2 WHERE account != ?2",
          object,
          reported);
    }
  }

  /**
   * Stores the mark. If a watch has advanced, its new version replaces {@link
   * DeliveryProof#UNKNOWN} in earlier rows.
   */
  void putMark(WatchMark mark) throws SQLException {
    WatchMark stored = mark().orElse(mark);
    if (mark.pods() > stored.pods()) {
      sql.update("UPDATE outbox SET pods = ? WHERE pods = ?", mark.pods(), DeliveryProof.UNKNOWN);
    }
    if (mark.nodes() > stored.nodes()) {
      sql.update(
          "UPDATE outbox SET nodes = ? WHERE nodes > 0 AND nodes = ?",
          mark.nodes(),
          DeliveryProof.UNKNOWN);
    }
    sql.update("UPDATE state SET mark = ?", JsonTrees.write(mark.toJson()));
  }

  private static OutboxRow row(ResultSet row) throws SQLException {
    DeliveryProof.Life life =
        row.getObject("bound") == null
            ? null
            : new DeliveryProof.Life(row.getLong("bound"), row.getLong("ended_after"));
    var proof =
        new DeliveryProof(
            WatchedKind.PODS.name().equals(row.getString("lane"))
                ? WatchedKind.PODS
                : WatchedKind.NODES,
            row.getLong("pods"),
            row.getLong("nodes"),
            row.getObject("digest") == null ? null : row.getLong("digest"),
            life);
    String body = requireNonNullElse(row.getString("body"), "");
    JsonNode data = dataOf(body);
    return new OutboxRow(
        row.getLong("sequence"),
        row.getString("key"),
        // An outbox that release 0.1.0 wrote can hold events that are too large for Kafka.
        body.length() > LONG_BODY ? DataLimits.USUAL.cutEvent(body) : body,
        row.getBoolean("gap"),
        data.path("estimated").asBoolean(false),
        Instant.ofEpochMilli(row.getLong("recorded_at")),
        mark(row.getString("before")),
        proof,
        row.getBoolean("owed"));
  }

  /**
   * Returns a stored event's data. SQLite checks only its own structures, so damage within the text
   * shows here.
   */
  private static JsonNode dataOf(String body) throws SQLException {
    try {
      JsonNode data = JsonTrees.parse(body).path("data");
      if (data.isObject()) {
        return data;
      }
    } catch (JacksonException e) {
      throw Schema.damaged("an event is not JSON");
    }
    throw Schema.damaged("an event has no data");
  }

  private static WatchMark mark(@Nullable String text) throws SQLException {
    try {
      return WatchMark.fromJson(JsonTrees.parse(requireNonNullElse(text, "")));
    } catch (JacksonException | IllegalArgumentException | DateTimeException e) {
      throw Schema.damaged("a position cannot be read");
    }
  }
}
