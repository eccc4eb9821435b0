package io.gpuusher.e2e.bench;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/**
 * Runs a benchmark in rounds. In each round every contender, meaning a server or configuration
 * under comparison, is measured for one turn.
 */
final class Rounds {
  private Rounds() {}

  /**
   * Gives each contender one turn per round. The first contender rotates, so that none always has
   * the same position.
   */
  static <T> void interleave(String measure, int rounds, List<T> contenders, Consumer<T> turn) {
    for (int round = 0; round < rounds; round++) {
      progress(measure + ": round " + (round + 1) + " of " + rounds);
      for (int place = 0; place < contenders.size(); place++) {
        turn.accept(contenders.get((round + place) % contenders.size()));
      }
    }
  }

  /** Runs {@code work} for each number below {@code count}, on {@code threads} threads. */
  static void inParallel(int threads, int count, IntConsumer work) {
    AtomicInteger next = new AtomicInteger();
    Callable<Boolean> worker =
        () -> {
          for (int index = next.getAndIncrement(); index < count; index = next.getAndIncrement()) {
            work.accept(index);
          }
          return true;
        };
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try {
      for (var done : pool.invokeAll(Collections.nCopies(threads, worker))) {
        done.get();
      }
    } catch (ExecutionException e) {
      throw new IllegalStateException(String.valueOf(e.getCause()), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted", e);
    } finally {
      pool.shutdownNow();
    }
  }

  static void pause(Duration duration) {
    try {
      Thread.sleep(duration.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted", e);
    }
  }

  static void progress(String message) {
    System.err.printf(
        "%4d s  %s%n", ManagementFactory.getRuntimeMXBean().getUptime() / 1000, message);
  }
}
