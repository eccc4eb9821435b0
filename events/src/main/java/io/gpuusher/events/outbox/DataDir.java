package io.gpuusher.events.outbox;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The folder that holds the outbox's SQLite file and its rollback journal. */
record DataDir(Path path) {
  private static final Logger LOG = LoggerFactory.getLogger(DataDir.class);

  Path file() {
    return path.resolve("outbox.db");
  }

  /** Returns the path to which a damaged file is moved. Only the latest damaged file is kept. */
  Path aside() {
    return path.resolve("outbox.damaged.db");
  }

  Tables open() throws SQLException {
    try {
      Files.createDirectories(path);
    } catch (IOException e) {
      throw new SQLException("cannot create the folder: " + e, e);
    }
    boolean existed = Files.exists(file());
    try {
      return new Tables(Schema.onDisk(file()));
    } catch (SQLException e) {
      if (!existed && !Schema.isLockedOrNewer(e)) {
        delete(file());
      }
      throw e;
    }
  }

  /**
   * Moves the damaged file out of the way, and returns its path, which is unchanged if the move
   * failed.
   */
  Path setAside() {
    try {
      delete(aside());
      if (Files.exists(journalOf(file()))) {
        Files.move(journalOf(file()), journalOf(aside()));
      }
      return Files.move(file(), aside());
    } catch (IOException e) {
      LOG.warn("Cannot move {} out of the way: {}", file(), e.toString());
      return file();
    }
  }

  void delete(Path database) {
    try {
      Files.deleteIfExists(database);
      Files.deleteIfExists(journalOf(database));
    } catch (IOException e) {
      LOG.debug("Cannot delete {}", database, e);
    }
  }

  private static Path journalOf(Path database) {
    return database.resolveSibling(database.getFileName() + "-journal");
  }
}
