package io.gpuusher.console;

import java.time.Duration;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Caches one view of the console for all open browser pages. A result is kept for ten times as long
 * as it took to compute, so that viewers of a large cluster take little CPU from scheduling.
 */
final class CachedView implements Supplier<Payload> {
  private static final int REST_FACTOR = 10;
  private static final long LEAST_REST_NANOS = Duration.ofMillis(500).toNanos();

  private final Supplier<JsonNode> view;
  private final LongSupplier nanoTime;
  private @Nullable Payload kept;
  private long dueNanos;

  CachedView(Supplier<JsonNode> view, LongSupplier nanoTime) {
    this.view = view;
    this.nanoTime = nanoTime;
  }

  @Override
  public synchronized Payload get() {
    long start = nanoTime.getAsLong();
    if (kept == null || start - dueNanos >= 0) {
      kept = Payload.json(view.get());
      long end = nanoTime.getAsLong();
      dueNanos = end + Math.max(LEAST_REST_NANOS, (end - start) * REST_FACTOR);
    }
    return kept;
  }
}
