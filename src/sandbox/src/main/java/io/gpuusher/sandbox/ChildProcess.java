package io.gpuusher.sandbox;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * A program that a test has started. Closing this object kills the program, and a {@link Guard}
 * kills it if this JVM dies first.
 */
public final class ChildProcess implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final int TAIL_LINES = 30;

  private final String name;
  private final Path logFile;
  private final Process process;
  private final CompletableFuture<Void> gone;

  ChildProcess(ProcessBuilder builder, Path logFile) {
    this.name = String.valueOf(Path.of(builder.command().get(0)).getFileName());
    this.logFile = logFile;
    try {
      process = builder.start();
      process.getOutputStream().close();
    } catch (IOException e) {
      throw new SandboxException("cannot start " + name, e);
    }
    Guard guard = Guard.killing(process.pid());
    gone = process.onExit().thenRun(guard::dismiss);
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Returns everything that the program has written to its log file so far. */
  public String log() {
    return Disk.read(logFile);
  }

  /**
   * Polls until {@code ready} is true. If the program exits or time runs out first, kills the
   * program and throws an exception with the end of its log.
   */
  public ChildProcess awaitReady(BooleanSupplier ready) {
    return awaitReady(PATIENCE, ready);
  }

  public ChildProcess awaitReady(Duration limit, BooleanSupplier ready) {
    long started = System.nanoTime();
    while (!ready.getAsBoolean()) {
      if (exitsWithin(Duration.ofMillis(100))) {
        throw failure("exited with code " + process.exitValue() + " before it was ready");
      }
      if (System.nanoTime() - started > limit.toNanos()) {
        throw failure("was not ready after " + limit.toMillis() + " ms");
      }
    }
    return this;
  }

  /** Waits for the program to exit, and returns its exit code. */
  public int awaitExit(Duration limit) {
    if (!exitsWithin(limit)) {
      throw failure("was still running after " + limit.toMillis() + " ms");
    }
    gone.join();
    return process.exitValue();
  }

  /** Sends a signal by name, such as {@code INT}, {@code STOP} or {@code CONT}. */
  public void signal(String signal) {
    Command.of("/bin/sh", "-c", "kill -s \"$0\" \"$1\"", signal, pid()).run(PATIENCE).orThrow();
  }

  /** Sends SIGTERM, waits, and returns the exit code. */
  public int stop() {
    process.destroy();
    return awaitExit(PATIENCE);
  }

  /** Sends SIGKILL to the program and its descendants, and waits until the program is gone. */
  public void kill() {
    List<ProcessHandle> descendants = isAlive() ? process.descendants().toList() : List.of();
    process.destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
    gone.join();
  }

  @Override
  public void close() {
    kill();
  }

  private boolean exitsWithin(Duration limit) {
    try {
      return process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failure("was interrupted");
    }
  }

  private SandboxException failure(String what) {
    kill();
    List<String> lines = log().lines().toList();
    List<String> tail = lines.subList(Math.max(0, lines.size() - TAIL_LINES), lines.size());
    return new SandboxException(
        name + " " + what + ". The end of " + logFile + ":\n" + String.join("\n", tail));
  }
}
