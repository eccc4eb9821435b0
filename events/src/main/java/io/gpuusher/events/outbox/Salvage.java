package io.gpuusher.events.outbox;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies the rows of a failed database to a new one, oldest first, as far as they can be read and
 * fit.
 */
final class Salvage {
  private static final Logger LOG = LoggerFactory.getLogger(Salvage.class);
  private static final int CHUNK = 500;

  private Salvage() {}

  /**
   * Copies rows up to the limit, and returns whether every row was copied.
   *
   * @throws SQLException if the target fails
   */
  static boolean copy(Tables from, Tables to, long limitBytes) throws SQLException {
    long last = 0;
    while (to.backlog().bytes() < limitBytes) {
      List<OutboxRow> rows = new ArrayList<>();
      boolean readable = read(from, last, rows);
      to.sql()
          .transaction(
              () -> {
                for (OutboxRow row : rows) {
                  to.insert(row);
                }
              });
      if (!readable || rows.size() < CHUNK) {
        return readable;
      }
      last = rows.get(CHUNK - 1).sequence();
    }
    return false;
  }

  static void states(Tables from, BiConsumer<String, String> each) {
    try {
      from.states(each);
    } catch (SQLException e) {
      LOG.warn(
          "Not every reported state could be saved from the failed outbox: {}", e.getMessage());
    }
  }

  private static boolean read(Tables from, long after, List<OutboxRow> rows) {
    try {
      from.rowsAfter(after, CHUNK, rows::add);
      return true;
    } catch (SQLException e) {
      return false;
    }
  }
}
