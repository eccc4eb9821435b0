package io.gpuusher.cluster.watch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The only thread that changes the fleet. It takes the informers' changes from a queue, applies
 * them in batches, and publishes a snapshot after each batch.
 */
final class FleetWriter implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(FleetWriter.class);
  private static final int QUEUE = 4096;
  private static final int BATCH = 256;
  private static final Duration TICK = Duration.ofMillis(500);

  private final BlockingQueue<Consumer<FleetState>> changes = new ArrayBlockingQueue<>(QUEUE);
  private final FleetState state;
  private final Runnable tick;
  private final Thread thread = new Thread(this::run, "fleet-writer");
  private volatile boolean closed;

  /** {@code tick} runs on the writer's thread, about twice a second. */
  FleetWriter(FleetState state, Runnable tick) {
    this.state = state;
    this.tick = tick;
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  /**
   * Queues a change. This blocks while the queue is full, which slows the informer down and loses
   * nothing.
   */
  void submit(Consumer<FleetState> change) {
    try {
      boolean taken = false;
      while (!taken && !closed) {
        taken = changes.offer(change, 1, TimeUnit.SECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  boolean isAlive() {
    return thread.isAlive();
  }

  private void run() {
    List<Consumer<FleetState>> batch = new ArrayList<>();
    long lastTick = System.nanoTime();
    try {
      while (!closed || !changes.isEmpty()) {
        Optional.ofNullable(changes.poll(TICK.toMillis(), TimeUnit.MILLISECONDS))
            .ifPresent(batch::add);
        changes.drainTo(batch, BATCH);
        batch.forEach(change -> guarded(() -> change.accept(state)));
        batch.clear();
        if (System.nanoTime() - lastTick >= TICK.toNanos()) {
          lastTick = System.nanoTime();
          guarded(tick);
        }
        guarded(state::publish);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  static void guarded(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException | StackOverflowError e) {
      LOG.error("skipped a change to the fleet", e);
    }
  }

  /**
   * Stops the thread after it has applied the queued changes, so that the listeners still get them.
   */
  @Override
  public void close() {
    submit(unchanged -> closed = true);
    try {
      thread.join(5000);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    closed = true;
  }
}
