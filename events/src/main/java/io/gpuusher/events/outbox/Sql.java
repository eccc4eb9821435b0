package io.gpuusher.events.outbox;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A thin wrapper around a JDBC connection, which caches prepared statements. It is not thread-safe.
 */
final class Sql implements AutoCloseable {
  interface Work {
    void run() throws SQLException;
  }

  interface Reader<T> {
    T read(ResultSet row) throws SQLException;
  }

  private final Connection connection;
  private final Map<String, PreparedStatement> prepared = new HashMap<>();

  Sql(Connection connection) {
    this.connection = connection;
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  void update(String sql, @Nullable Object... values) throws SQLException {
    try {
      bind(sql, values).executeUpdate();
    } catch (SQLException e) {
      prepared.remove(sql); // The driver finalizes a statement that failed.
      throw e;
    }
  }

  /**
   * Passes each row on as soon as it is read, so that the rows before a damaged page are not lost.
   */
  <T> void each(String sql, Reader<T> reader, Consumer<T> each, Object... values)
      throws SQLException {
    try (ResultSet rows = bind(sql, values).executeQuery()) {
      while (rows.next()) {
        each.accept(reader.read(rows));
      }
    } catch (SQLException e) {
      prepared.remove(sql);
      throw e;
    }
  }

  <T> List<T> list(String sql, Reader<T> reader, Object... values) throws SQLException {
    List<T> found = new ArrayList<>();
    each(sql, reader, found::add, values);
    return found;
  }

  long number(String sql, Object... values) throws SQLException {
    return list(sql, row -> row.getLong(1), values).get(0);
  }

  void transaction(Work work) throws SQLException {
    execute("BEGIN IMMEDIATE");
    try {
      work.run();
      execute("COMMIT");
    } catch (SQLException | RuntimeException e) {
      try {
        execute("ROLLBACK");
      } catch (SQLException alreadyRolledBack) {
        e.addSuppressed(alreadyRolledBack);
      }
      throw e;
    }
  }

  private PreparedStatement bind(String sql, @Nullable Object[] values) throws SQLException {
    PreparedStatement statement = prepared.get(sql);
    if (statement == null) {
      statement = connection.prepareStatement(sql);
      prepared.put(sql, statement);
    }
    for (int i = 0; i < values.length; i++) {
      statement.setObject(i + 1, values[i]);
    }
    return statement;
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
