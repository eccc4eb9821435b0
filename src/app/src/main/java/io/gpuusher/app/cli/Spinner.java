package io.gpuusher.app.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.time.Duration;
import java.util.Timer;
import java.util.TimerTask;

/**
 * Shows a spinner on standard error while a command has printed nothing for a while. Any other
 * output, including a {@link Progress} bar, replaces the spinner.
 */
public final class Spinner {
  private static final Duration QUIET = Duration.ofSeconds(2);
  private static final long FRAME_MILLIS = 125;
  private static final String FRAMES = "|/-\\";

  private final PrintWriter err;
  private final long started = System.nanoTime();
  private long lastOutput = started;
  private int framesShown;
  private boolean midLine;

  public Spinner(Writer err) {
    this.err = new PrintWriter(err);
  }

  public void start() {
    new Timer("spinner", true)
        .schedule(
            new TimerTask() {
              @Override
              public void run() {
                tick(System.nanoTime());
              }
            },
            QUIET.toMillis(),
            FRAME_MILLIS);
  }

  public synchronized void stop() {
    makeWay(true);
  }

  synchronized void tick(long now) {
    if (!midLine && now - lastOutput >= QUIET.toNanos()) {
      char frame = FRAMES.charAt(framesShown++ % FRAMES.length());
      long seconds = Duration.ofNanos(now - started).toSeconds();
      err.append(Terminal.CLEAR_LINE + frame + " working, " + seconds + " s").flush();
    }
  }

  /** Wraps {@code other} so that the spinner's line is cleared before each write. */
  public Writer beside(Writer other) {
    return new Writer() {
      @Override
      public void write(char[] text, int start, int length) throws IOException {
        synchronized (Spinner.this) {
          if (length > 0) {
            String written = new String(text, start, length);
            makeWay(!written.endsWith("\n") && !written.endsWith(Terminal.CLEAR_LINE));
            other.write(text, start, length);
          }
        }
      }

      @Override
      public void flush() throws IOException {
        other.flush();
      }

      @Override
      public void close() throws IOException {
        other.close();
      }
    };
  }

  private void makeWay(boolean lineIsTaken) {
    if (framesShown > 0) {
      err.append(Terminal.CLEAR_LINE).flush();
    }
    framesShown = 0;
    midLine = lineIsTaken;
    lastOutput = System.nanoTime();
  }
}
