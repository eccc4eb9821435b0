package io.gpuusher.events.outbox;

import io.gpuusher.events.model.GapCause;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds this replica's events until Kafka has acknowledged them, or until another replica's
 * checkpoint shows that it has sent them. The package's design note explains the protocol.
 *
 * <p>A failure of the disk never reaches a caller as an exception. Either the outbox continues in
 * memory, or it interrupts recording and the journal reports a gap. This class is thread-safe.
 */
public final class Outbox implements EventStore, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Outbox.class);
  private static final Duration MARK_SAVED_EVERY = Duration.ofSeconds(5);

  private final Storage storage;
  private final Consumer<GapCause> onFault;
  private String id = UUID.randomUUID().toString().substring(0, 8);
  private WatchMark mark = WatchMark.NONE;
  private WatchMark saved = WatchMark.NONE;
  private @Nullable OutboxRow head;
  private volatile Backlog backlog = Backlog.EMPTY;
  private long sequence;
  private long roomAtDepth = Long.MAX_VALUE;
  private @Nullable GapCause interruption;
  private boolean statesNotSaved;
  private boolean closed;

  public Outbox(Path dataDir, long limitBytes, InstantSource clock, Consumer<GapCause> onFault) {
    this(new Storage(new DataDir(dataDir), limitBytes, clock), onFault);
  }

  Outbox(Storage storage, Consumer<GapCause> onFault) {
    this.storage = storage;
    this.onFault = onFault;
  }

  @Override
  public synchronized void open(BiConsumer<String, String> states) {
    try {
      storage.open();
      Tables tables = storage.tables();
      tables.states(states);
      Optional<WatchMark> stored = tables.mark();
      mark = stored.orElse(WatchMark.NONE);
      id = tables.id();
      interruption = stored.isPresent() ? GapCause.NOT_RUNNING : GapCause.STORE_LOST;
      refresh();
    } catch (SQLException e) {
      mark = WatchMark.NONE;
      replace(e, states);
      interruption = Schema.causeOf(e);
    }
  }

  @Override
  public synchronized boolean append(Batch batch) {
    if (interruption != null || closed) {
      return false;
    }
    if (!batch.rows().isEmpty() && backlog.bytes() >= storage.limitBytes()) {
      return pause(GapCause.OUTBOX_FULL);
    }
    Instant due = saved.watchedUntil().plus(MARK_SAVED_EVERY);
    try {
      if (!batch.onlyMovesMark() || batch.mark().watchedUntil().isAfter(due)) {
        write(batch);
      }
      mark = batch.mark();
      return true;
    } catch (SQLException e) {
      if (Schema.causeOf(e) != GapCause.STORE_DAMAGED && mustStayOnDisk()) {
        return pause(Schema.causeOf(e));
      }
      replace(e, (object, reported) -> {});
      return append(batch);
    }
  }

  @Override
  public synchronized Optional<GapCause> takeInterruption() {
    Optional<GapCause> cause = Optional.ofNullable(interruption);
    interruption = null;
    return cause;
  }

  @Override
  public synchronized boolean hasRoom() {
    if (backlog.depth() <= roomAtDepth) {
      roomAtDepth = Long.MAX_VALUE;
    }
    return roomAtDepth == Long.MAX_VALUE;
  }

  @Override
  public synchronized WatchMark mark() {
    return mark;
  }

  @Override
  public synchronized void repair(Supplier<Stream<Map.Entry<String, String>>> states) {
    if (!closed && storage.returnToDisk(mark, states)) {
      statesNotSaved = false;
    } else if (statesNotSaved && storage.durable()) {
      statesNotSaved = false;
      change(tables -> tables.replaceStates(states.get()), null);
    }
  }

  /**
   * Returns the oldest rows. If a checkpoint is given, the rows that it covers are deleted first.
   */
  public synchronized List<OutboxRow> oldest(int limit, @Nullable Checkpoint sent) {
    if (sent != null) {
      trim(sent);
    }
    List<OutboxRow> rows = new ArrayList<>();
    try {
      if (head != null && !closed) {
        storage.tables().rowsAfter(0, limit, rows::add);
      }
      return rows;
    } catch (SQLException e) {
      replace(e, (object, reported) -> {});
      return List.of();
    }
  }

  public synchronized void remove(List<OutboxRow> rows) {
    change(
        tables -> {
          for (OutboxRow row : rows) {
            tables.delete(row);
          }
        },
        rows.size() < 2
            ? null
            : () -> {
              remove(rows.subList(0, rows.size() / 2));
              remove(rows.subList(rows.size() / 2, rows.size()));
            });
  }

  /** Deletes the rows that another replica's checkpoint proves to be in Kafka. */
  public synchronized void trim(Checkpoint checkpoint) {
    if (head != null) {
      long few = head.sequence() + 100;
      change(
          tables -> Trimming.trim(tables.sql(), checkpoint, Long.MAX_VALUE),
          () -> change(tables -> Trimming.trim(tables.sql(), checkpoint, few), () -> {}));
    }
  }

  /** Waits until there is a row, or until the limit has passed. */
  public synchronized void awaitRows(Duration limit) throws InterruptedException {
    long deadline = System.nanoTime() + limit.toNanos();
    while (head == null && System.nanoTime() - deadline < 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
  }

  /** Returns the oldest row if that is a gap. */
  public synchronized Optional<OutboxRow> gapAtHead() {
    return Optional.ofNullable(head).filter(OutboxRow::gap);
  }

  /**
   * Returns the latest mark before which no event waits in this outbox. The publisher writes this
   * mark into the Lease as its checkpoint.
   */
  public synchronized WatchMark acknowledged() {
    return head == null ? mark : head.before();
  }

  public Backlog backlog() {
    return backlog;
  }

  public boolean durable() {
    return storage.durable();
  }

  /**
   * Returns a random ID that is stored in the file. Only one process can have the file open, so the
   * ID identifies this replica across restarts.
   */
  public synchronized String id() {
    return id;
  }

  @Override
  public synchronized void close() {
    if (!mark.equals(saved) && interruption == null && !mark.equals(WatchMark.NONE)) {
      change(tables -> tables.putMark(mark), () -> {});
    }
    closed = true;
    storage.close();
  }

  private interface Edit {
    void apply(Tables tables) throws SQLException;
  }

  private void write(Batch batch) throws SQLException {
    Tables tables = storage.tables();
    tables.append(batch, sequence, storage.durable());
    saved = batch.mark();
    refresh();
    notifyAll();
  }

  /**
   * Runs an edit in a transaction. If a full disk has no room for the edit's rollback journal,
   * {@code smaller} runs instead, to free space in smaller steps.
   */
  private void change(Edit edit, @Nullable Runnable smaller) {
    try {
      if (!closed) {
        Tables tables = storage.tables();
        tables.sql().transaction(() -> edit.apply(tables));
        refresh();
      }
    } catch (SQLException e) {
      if (smaller != null && Schema.causeOf(e) == GapCause.DISK_FULL && mustStayOnDisk()) {
        smaller.run();
      } else if (replace(e, (object, reported) -> {})) {
        change(edit, null);
      }
    }
  }

  private boolean mustStayOnDisk() {
    return storage.durable() && !Storage.fitsInMemory(backlog.bytes());
  }

  private void refresh() throws SQLException {
    Tables tables = storage.tables();
    List<OutboxRow> first = new ArrayList<>();
    tables.rowsAfter(0, 1, first::add);
    head = first.isEmpty() ? null : first.get(0);
    backlog = tables.backlog();
    sequence = Math.max(sequence, tables.lastSequence());
  }

  /**
   * Interrupts recording until half of the backlog has been sent, and returns false. Resuming
   * earlier would turn one outage into a series of small gaps.
   */
  private boolean pause(GapCause cause) {
    LOG.error(
        "Events are not recorded until the outbox drains: cause={} depth={} bytes={}",
        cause.code(),
        backlog.depth(),
        backlog.bytes());
    roomAtDepth = backlog.depth() / 2;
    interruption = cause;
    onFault.accept(cause);
    return false;
  }

  /** Replaces the failed database, and returns whether recording can continue without a gap. */
  private boolean replace(SQLException failure, BiConsumer<String, String> states) {
    GapCause cause = Schema.causeOf(failure);
    LOG.error("The outbox failed: cause={} detail={}", cause.code(), failure.getMessage());
    Instant oldestAtRisk = acknowledged().watchedUntil();
    boolean complete = storage.replace(failure, states);
    boolean unharmed = complete && cause != GapCause.STORE_DAMAGED;
    if (!unharmed) {
      // Events may be lost, so the mark's versions are cleared. Otherwise a checkpoint made from
      // this mark would make a standby delete its own copies of those events.
      mark = WatchMark.NONE.until(complete ? mark.watchedUntil() : oldestAtRisk);
      interruption = cause;
    }
    saved = WatchMark.NONE;
    statesNotSaved = true;
    onFault.accept(cause);
    try {
      refresh();
    } catch (SQLException e) {
      throw new IllegalStateException("a new outbox cannot be read", e);
    }
    return unharmed;
  }
}
