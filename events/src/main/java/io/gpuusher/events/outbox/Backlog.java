package io.gpuusher.events.outbox;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The size and age of the events that wait in the outbox.
 *
 * @param owed whether any waiting row is {@linkplain OutboxRow#owed owed}, so that only this
 *     replica can deliver it
 */
public record Backlog(long depth, long bytes, @Nullable Instant oldest, boolean owed) {
  static final Backlog EMPTY = new Backlog(0, 0, null, false);
}
