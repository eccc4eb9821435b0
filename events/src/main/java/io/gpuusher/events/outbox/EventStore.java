package io.gpuusher.events.outbox;

import io.gpuusher.events.model.GapCause;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The destination of the journal's events: the {@link Outbox} with Kafka, and the log without. Only
 * one thread appends.
 */
public interface EventStore {
  /**
   * Opens the store, and passes the key and the reported state of each remembered object to {@code
   * states}.
   */
  void open(BiConsumer<String, String> states);

  /**
   * Commits a batch. Returns false if none of it was stored, and {@link #takeInterruption} then
   * says why.
   */
  boolean append(Batch batch);

  /**
   * Returns why recording was interrupted. Each interruption is returned once, and the journal must
   * then record a gap.
   */
  Optional<GapCause> takeInterruption();

  /** Returns whether there is room to resume recording after an interruption. */
  boolean hasRoom();

  /** Returns the point in the watches up to which events have been recorded. */
  WatchMark mark();

  /**
   * Tries to recover from an earlier failure of the disk, if a new attempt is due. {@code states}
   * supplies all reported states, which the recovered file must hold.
   */
  void repair(Supplier<Stream<Map.Entry<String, String>>> states);
}
