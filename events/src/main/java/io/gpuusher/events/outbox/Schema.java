package io.gpuusher.events.outbox;

import io.gpuusher.events.model.GapCause;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;

/**
 * Creates and opens the outbox's SQLite database. The format is released, so a change to it needs a
 * new {@link #VERSION} and a migration.
 *
 * <p>Some stored names differ from those in the code, and must stay as they are. The column {@code
 * lane} is a {@link WatchedKind}. The table {@code accounts} holds the reported state of each
 * object in its column {@code account}. The table {@code state} has one row, with the outbox's ID,
 * mark and size.
 */
final class Schema {
  static final int VERSION = 1;

  private static final List<String> TABLES =
      List.of(
          """
          CREATE TABLE outbox (
            sequence INTEGER PRIMARY KEY, key TEXT NOT NULL, gap INTEGER NOT NULL,
            recorded_at INTEGER NOT NULL, lane TEXT NOT NULL,
            pods INTEGER NOT NULL, nodes INTEGER NOT NULL, digest INTEGER,
            bound INTEGER, ended_after INTEGER, owed INTEGER NOT NULL DEFAULT 0,
            before TEXT NOT NULL, body TEXT NOT NULL)""",
          "CREATE INDEX by_key ON outbox (key)",
          "CREATE INDEX by_pods ON outbox (pods)",
          "CREATE INDEX by_nodes ON outbox (nodes) WHERE nodes > 0",
          "CREATE INDEX by_end ON outbox (ended_after) WHERE ended_after IS NOT NULL",
          "CREATE INDEX by_lane ON outbox (lane, sequence, owed, digest, recorded_at)",
          "CREATE INDEX by_owed ON outbox (owed) WHERE owed = 1",
          "CREATE TABLE accounts (object TEXT PRIMARY KEY, account TEXT NOT NULL)",
          """
          CREATE TABLE state (
            id TEXT NOT NULL, mark TEXT, depth INTEGER NOT NULL, bytes INTEGER NOT NULL)""",
          "INSERT INTO state VALUES (lower(hex(randomblob(8))), NULL, 0, 0)",
          """
          CREATE TRIGGER added AFTER INSERT ON outbox BEGIN
            UPDATE state SET depth = depth + 1, bytes = bytes + octet_length(new.body); END""",
          """
          CREATE TRIGGER removed AFTER DELETE ON outbox BEGIN
            UPDATE state SET depth = depth - 1, bytes = bytes - octet_length(old.body); END""",
          "PRAGMA user_version = " + VERSION);

  private Schema() {}

  static Sql inMemory() throws SQLException {
    Sql sql = new Sql(new SQLiteConfig().createConnection("jdbc:sqlite::memory:"));
    create(sql);
    return sql;
  }

  /** Opens the file with an exclusive lock, and creates it if necessary. */
  static Sql onDisk(Path file) throws SQLException {
    Sql sql = connect(file);
    try {
      sql.execute("PRAGMA locking_mode = EXCLUSIVE");
      long version = sql.number("PRAGMA user_version");
      if (version > VERSION) {
        throw new SQLException(
            "it has format " + version + ", and this release reads formats up to " + VERSION);
      }
      sql.execute("PRAGMA journal_mode = PERSIST");
      sql.execute("PRAGMA synchronous = FULL");
      sql.execute("BEGIN EXCLUSIVE");
      sql.execute("COMMIT");
      if (version == 0) {
        create(sql);
        reserveJournal(sql);
      }
      verify(sql);
      return sql;
    } catch (SQLException e) {
      sql.close();
      throw e;
    }
  }

  /** Opens a file without any checks, so that a damaged file can be salvaged. */
  static Sql connect(Path file) throws SQLException {
    var config = new SQLiteConfig();
    config.setBusyTimeout(2000);
    return new Sql(config.createConnection("jdbc:sqlite:" + file.toAbsolutePath().toUri()));
  }

  static SQLException damaged(String detail) {
    return new SQLException(detail, null, SQLiteErrorCode.SQLITE_CORRUPT.code);
  }

  /**
   * Returns whether a file failed to open because another process has locked it, or because a later
   * release wrote it. Such a file must be left untouched.
   */
  static boolean isLockedOrNewer(SQLException failure) {
    int code = failure.getErrorCode() & 0xff;
    return code == 0 || code == SQLiteErrorCode.SQLITE_BUSY.code;
  }

  static GapCause causeOf(SQLException failure) {
    return switch (SQLiteErrorCode.getErrorCode(failure.getErrorCode() & 0xff)) {
      case SQLITE_FULL -> GapCause.DISK_FULL;
      case SQLITE_CORRUPT, SQLITE_NOTADB, SQLITE_ERROR -> GapCause.STORE_DAMAGED;
      default -> GapCause.STORE_UNUSABLE;
    };
  }

  private static void create(Sql sql) throws SQLException {
    sql.transaction(
        () -> {
          for (String statement : TABLES) {
            sql.execute(statement);
          }
        });
  }

  /**
   * Grows SQLite's rollback journal once, while there is room. Deleting rows needs journal space
   * too, so without this reserve the outbox could not drain on a full disk.
   */
  private static void reserveJournal(Sql sql) throws SQLException {
    sql.execute("CREATE TABLE reserve AS SELECT zeroblob(2097152) AS space");
    sql.execute("UPDATE reserve SET space = randomblob(2097152)");
    sql.execute("DROP TABLE reserve");
  }

  private static void verify(Sql sql) throws SQLException {
    String verdict = sql.list("PRAGMA quick_check(1)", row -> row.getString(1)).get(0);
    if (!verdict.equals("ok")) {
      throw damaged(verdict.replace('\n', ' '));
    }
  }
}
