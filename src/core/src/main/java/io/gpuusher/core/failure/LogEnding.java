package io.gpuusher.core.failure;

import io.gpuusher.core.failure.Wordings.Kind;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a program exited because of a GPU error, by reading its last lines in order.
 *
 * <p>A line with the wording of a cause becomes the suspect. A later error of the program's own
 * clears the suspect, because the program evidently survived it. Three kinds of later error do not:
 * a launcher that reports its child's death, a destructor that fails during the shutdown, and a
 * library that asserts on the object that it could not create.
 */
final class LogEnding {
  /** A program that prints more lines than this after a GPU warning has evidently survived it. */
  private static final int LINES_AFTER_A_WARNING = 12;

  /** The first word of a line that looks like a log level. Group 1 is set for the mild levels. */
  private static final Pattern LEVEL =
      Pattern.compile(
          "(warn|\\binfo\\b|\\bdebug\\b|\\[[wi][]:\\d ]|^[wi]\\d{4} |: [wi] )"
              + "|error|exception|fatal|critical|\\[[ef][]:\\d ]|^[ef]\\d{4} |: [ef] ");

  private static final Pattern FRAME = Pattern.compile("file \"[^\"]{1,300}\", line \\d");

  /**
   * Whether the next error line may be a consequence of the suspect, judging by the line that
   * introduced it. An excused error does not clear the suspect.
   */
  private enum Excuse {
    NONE,
    /**
     * The next error was raised while the suspect was being handled. It clears the suspect only if
     * it is clearly an error of the program's own.
     */
    UNLESS_OWN,
    ALWAYS
  }

  /**
   * The GPU error that the program may have died of. {@code line} is the index of the line that
   * showed it.
   */
  record Suspect(Cause cause, int line, boolean warning) {}

  private @Nullable Suspect suspect;
  private boolean cleared;
  private Excuse excuse = Excuse.NONE;
  private boolean afterFrame;
  private boolean inWarning;
  private String lastCode = "";
  private int linesSinceGpuError;

  /**
   * Reads the lines, which must be in lower case and stripped of the prefixes that launchers add.
   */
  LogEnding(List<String> lines) {
    for (int at = 0; at < lines.size(); at++) {
      if (!isTraceback(lines.get(at))) {
        read(lines.get(at), at);
        lastCode = "";
      }
    }
  }

  /** Returns the GPU error that the program died of, if there is one. */
  Optional<Suspect> suspect() {
    return Optional.ofNullable(suspect)
        .filter(it -> !it.warning() || linesSinceGpuError <= LINES_AFTER_A_WARNING);
  }

  /** Returns whether the text shows that the program died of something other than its GPU. */
  boolean blamesProgram() {
    return cleared && suspect == null;
  }

  /**
   * Returns whether the line is a frame of a Python traceback or the source code quoted under it.
   * Source code may contain any wording, so such lines are skipped.
   */
  private boolean isTraceback(String line) {
    boolean code = afterFrame && line.contains("    ");
    afterFrame = FRAME.matcher(line).find();
    if (code && !afterFrame) {
      lastCode = line;
    }
    return afterFrame || code;
  }

  private void read(String line, int at) {
    Matcher level = LEVEL.matcher(line);
    boolean hasLevel = level.find();
    boolean mild = hasLevel ? level.group(1) != null : inWarning;
    // PyTorch starts the text of some warnings on the next line.
    inWarning = line.strip().endsWith("warning:");
    Optional<Cause> cause = Wordings.causeIn(line);
    if (Wordings.is(Kind.QUOTED, line) && !Wordings.is(Kind.NVIDIA_MOUNT, line)) {
      clear();
    } else if (Wordings.is(Kind.HANDLED, line)) {
      linesSinceGpuError++;
    } else if (cause.isPresent()) {
      accuse(new Suspect(cause.get(), at, mild));
    } else if (Wordings.is(Kind.WRAPPED, line)) {
      excuse = Excuse.ALWAYS;
    } else if (Wordings.is(Kind.CHAINED, line)) {
      excuse = Excuse.UNLESS_OWN;
    } else if (!mild && Wordings.is(Kind.OWN, line)) {
      readError(line);
    } else if (!Wordings.is(Kind.NOISE, line)) {
      readOther(line, hasLevel, mild);
    }
  }

  private void readOther(String line, boolean hasLevel, boolean mild) {
    if (!mild && (hasLevel || Wordings.is(Kind.FAILURE, line))) {
      readError(line);
    } else if (suspect != null && Wordings.is(Kind.PROGRESS, line)) {
      clear();
    } else {
      linesSinceGpuError++;
    }
  }

  /**
   * Makes an error the suspect, unless it is a warning or a generic error that follows a precise
   * error and so is probably its consequence. Warnings about memory are ignored.
   */
  private void accuse(Suspect next) {
    Cause cause = next.cause();
    if (next.warning() && cause.covers() == Cause.Covers.MEMORY) {
      return;
    }
    if (suspect == null || suspect.warning() || !(next.warning() || cause.isVague())) {
      suspect = next;
    }
    excuse = Excuse.NONE;
    linesSinceGpuError = 0;
  }

  private void readError(String line) {
    Excuse excused = excuse;
    excuse = Excuse.NONE;
    if (excused == Excuse.ALWAYS) {
      return;
    }
    if (Wordings.is(Kind.OWN, line)) {
      clear();
    } else if (followsFromSuspect(line) || followsFromSuspect(lastCode)) {
      linesSinceGpuError = 0;
    } else if (suspect != null && excused == Excuse.NONE) {
      clear();
    }
  }

  /**
   * Returns whether an error is a consequence of the suspect. Programs keep running after a
   * warning, so a later error is tied to a warning only if it says that no GPU was found.
   */
  private boolean followsFromSuspect(String text) {
    return Wordings.is(Kind.NO_GPU, text)
        || (suspect != null && !suspect.warning() && Wordings.is(Kind.FOLLOW_UP, text));
  }

  private void clear() {
    suspect = null;
    cleared = true;
  }
}
