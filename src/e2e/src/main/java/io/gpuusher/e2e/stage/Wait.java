package io.gpuusher.e2e.stage;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Polls until a condition holds, and fails after a minute with what was awaited. */
public final class Wait {
  private static final Duration LIMIT = Duration.ofSeconds(60);
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(25);
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(400);

  private Wait() {}

  public static void until(String what, BooleanSupplier done) {
    long started = System.nanoTime();
    for (long asked = started; !done.getAsBoolean(); asked = System.nanoTime()) {
      long waited = System.nanoTime() - started;
      if (waited > LIMIT.toNanos()) {
        throw new IllegalStateException("waited " + LIMIT.toSeconds() + " s in vain until " + what);
      }
      // Each poll takes CPU time from the servers that it waits for. So the pauses grow with the
      // wait, and with the time that the last poll took.
      long pause = SHORTEST_PAUSE.toNanos() + waited / 8 + (System.nanoTime() - asked);
      LockSupport.parkNanos(Math.min(pause, LONGEST_PAUSE.toNanos()));
    }
  }
}
