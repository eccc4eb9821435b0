package io.gpuusher.e2e.stage;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Polls until a condition holds, and fails after a minute with what was awaited. */
public final class Wait {
  private static final Duration LIMIT = Duration.ofSeconds(60);
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(25);
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(250);

  private Wait() {}

  public static void until(String what, BooleanSupplier done) {
    long started = System.nanoTime();
    while (!done.getAsBoolean()) {
      long waited = System.nanoTime() - started;
      if (waited > LIMIT.toNanos()) {
        throw new IllegalStateException("waited " + LIMIT.toSeconds() + " s in vain until " + what);
      }
      // Each poll costs CPU time in the servers, so the pauses grow with the wait.
      LockSupport.parkNanos(
          Math.min(SHORTEST_PAUSE.toNanos() + waited / 8, LONGEST_PAUSE.toNanos()));
    }
  }
}
