package io.gpuusher.events.outbox;

import io.gpuusher.events.model.GapCause;
import java.nio.file.Files;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes sure that the {@link Outbox} always has a working database. That is the file on disk, a new
 * file after damage, or an in-memory database while no file can be used.
 */
final class Storage {
  private static final Logger LOG = LoggerFactory.getLogger(Storage.class);
  private static final long MEMORY_LIMIT_BYTES = 32L << 20;
  private static final Duration DISK_RETRY = Duration.ofSeconds(5);

  private final DataDir dir;
  private final long diskLimitBytes;
  private final InstantSource clock;
  private @Nullable Tables tables;
  private volatile boolean durable = true;

  /**
   * Whether the file may be overwritten, because every readable row of it is also in memory or has
   * been sent.
   */
  private boolean mayOverwrite;

  private Instant nextDiskTry = Instant.MIN;

  Storage(DataDir dir, long diskLimitBytes, InstantSource clock) {
    this.dir = dir;
    this.diskLimitBytes = diskLimitBytes;
    this.clock = clock;
  }

  Tables tables() throws SQLException {
    if (tables == null) {
      throw new SQLException("the outbox is not open");
    }
    return tables;
  }

  boolean durable() {
    return durable;
  }

  long limitBytes() {
    return durable ? diskLimitBytes : Math.min(diskLimitBytes, MEMORY_LIMIT_BYTES);
  }

  /**
   * Returns whether the in-memory database could take this many bytes of events and still have room
   * for more.
   */
  static boolean fitsInMemory(long bytes) {
    return bytes < MEMORY_LIMIT_BYTES / 2;
  }

  void open() throws SQLException {
    tables = dir.open();
    durable = true;
  }

  /**
   * Switches from the failed database to a new one, and copies over what can still be read. A
   * damaged file is moved aside. A file that merely cannot be written stays, so that a restart
   * still finds the reported states in it.
   *
   * @return whether every event was copied
   */
  boolean replace(SQLException failure, BiConsumer<String, String> states) {
    boolean wasOpen = tables != null;
    boolean ours = durable && (wasOpen || !Schema.isLockedOrNewer(failure));
    close();
    if (!ours || !Files.exists(dir.file())) {
      useMemory(null);
      return false;
    }
    boolean damaged = Schema.causeOf(failure) == GapCause.STORE_DAMAGED;
    mayOverwrite = wasOpen;
    try (Sql sql = Schema.connect(damaged ? dir.setAside() : dir.file())) {
      var remains = new Tables(sql);
      Salvage.states(remains, states);
      boolean complete =
          damaged ? moveToDisk(remains).orElseGet(() -> useMemory(remains)) : useMemory(remains);
      mayOverwrite |= complete;
      return complete;
    } catch (SQLException e) {
      useMemory(null);
      return false;
    }
  }

  /**
   * Tries to move the in-memory outbox back to disk, together with this mark and these states.
   * Returns whether it did.
   */
  boolean returnToDisk(WatchMark mark, Supplier<Stream<Map.Entry<String, String>>> states) {
    Tables memory = tables;
    if (durable
        || memory == null
        || clock.instant().isBefore(nextDiskTry)
        || (!mayOverwrite && Files.exists(dir.file()))) {
      return false;
    }
    nextDiskTry = clock.instant().plus(DISK_RETRY);
    Tables file = null;
    try {
      file = dir.open();
      mayOverwrite = true;
      file.overwrite(memory, mark, states.get());
    } catch (SQLException e) {
      close(file);
      if (Schema.causeOf(e) == GapCause.STORE_DAMAGED) {
        dir.setAside();
      }
      return false;
    }
    close(memory);
    tables = file;
    durable = true;
    LOG.info("The outbox is on disk again: path={}", dir.file());
    return true;
  }

  void close() {
    close(tables);
    tables = null;
  }

  /**
   * Copies the rows to a new file, and returns whether all of them were copied. The result is empty
   * if no file could be created.
   */
  private Optional<Boolean> moveToDisk(Tables from) {
    if (clock.instant().isBefore(nextDiskTry) || Files.exists(dir.file())) {
      return Optional.empty();
    }
    nextDiskTry = clock.instant().plus(DISK_RETRY);
    Tables fresh = null;
    try {
      fresh = dir.open();
      boolean complete = Salvage.copy(from, fresh, Long.MAX_VALUE);
      tables = fresh;
      durable = true;
      return Optional.of(complete);
    } catch (SQLException e) {
      close(fresh);
      if (fresh != null) {
        dir.delete(dir.file());
      }
      return Optional.empty();
    }
  }

  private boolean useMemory(@Nullable Tables from) {
    durable = false;
    nextDiskTry = clock.instant().plus(DISK_RETRY);
    LOG.error("The outbox is in memory until {} can be used; a crash now loses it", dir.file());
    try {
      tables = new Tables(Schema.inMemory());
      return from != null && Salvage.copy(from, tables, limitBytes());
    } catch (SQLException e) {
      throw new IllegalStateException(
          "SQLite cannot start; it needs a writable, executable java.io.tmpdir: " + e, e);
    }
  }

  private static void close(@Nullable Tables database) {
    try {
      if (database != null) {
        database.sql().close();
      }
    } catch (SQLException e) {
      LOG.debug("Closing a database failed", e);
    }
  }
}
