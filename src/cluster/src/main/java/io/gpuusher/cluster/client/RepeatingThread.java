package io.gpuusher.cluster.client;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * A daemon thread that repeats one step until it is stopped. The event stream, the controllers and
 * the agent run their loops on it. A step that throws is reported to a {@link FailureLog} and tried
 * again after a delay.
 */
public final class RepeatingThread implements AutoCloseable {
  /** One round of work, which may block. */
  public interface Step {
    void run() throws Exception;
  }

  private final FailureLog failures;
  private final Duration retryDelay;
  private final Thread thread;
  private final CountDownLatch stopping = new CountDownLatch(1);

  /**
   * Creates a thread whose step sets its own pace, by blocking or by calling {@link #pause}.
   *
   * @param activity completes "cannot ..." in the log
   * @param last runs once on the thread, after {@link #stop} has been called
   */
  public RepeatingThread(String name, String activity, Duration retryDelay, Step step, Step last) {
    this(name, activity, Duration.ZERO, retryDelay, step, last);
  }

  private RepeatingThread(
      String name, String activity, Duration interval, Duration retryDelay, Step step, Step last) {
    this.failures = new FailureLog(activity);
    this.retryDelay = retryDelay;
    this.thread = new Thread(() -> run(interval, step, last), name);
    thread.setDaemon(true);
  }

  /** Creates a thread that waits for {@code interval} after each step, whether or not it failed. */
  public static RepeatingThread every(Duration interval, String name, String activity, Step step) {
    return new RepeatingThread(name, activity, interval, interval, step, () -> {});
  }

  /**
   * Creates a thread that waits for {@code interval} after a success, and {@code retryDelay} after
   * a failure.
   */
  public static RepeatingThread every(
      Duration interval, Duration retryDelay, String name, String activity, Step step) {
    return new RepeatingThread(name, activity, interval, retryDelay, step, () -> {});
  }

  public void start() {
    thread.start();
  }

  public boolean isAlive() {
    return thread.isAlive();
  }

  /** Returns whether the latest step failed. */
  public boolean isFailing() {
    return failures.isFailing();
  }

  /** Sleeps for the given time, or until the thread is told to stop. Returns whether to go on. */
  public boolean pause(Duration time) throws InterruptedException {
    return !stopping.await(time.toNanos(), TimeUnit.NANOSECONDS);
  }

  /** Gives the current step and the last one {@code limit} to finish, and then interrupts them. */
  public void stop(Duration limit) throws InterruptedException {
    stopping.countDown();
    thread.join(limit.toMillis());
    thread.interrupt();
  }

  /** Interrupts the current step, and returns without waiting for it. */
  @Override
  public void close() {
    stopping.countDown();
    thread.interrupt();
  }

  private void run(Duration interval, Step step, Step last) {
    while (stopping.getCount() > 0) {
      try {
        pause(attempt(step) ? interval : retryDelay);
      } catch (InterruptedException e) {
        stopping.countDown();
      }
    }
    attempt(last);
  }

  /** Runs a step, and returns whether it succeeded. */
  private boolean attempt(Step step) {
    try {
      step.run();
      failures.succeeded();
      return true;
    } catch (InterruptedException e) {
      stopping.countDown();
    } catch (Exception | LinkageError e) {
      // A request that was cut off by the shutdown is no failure.
      if (!thread.isInterrupted()) {
        failures.failed(e);
      }
    }
    return false;
  }
}
