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
  /** A program that prints more than this after a warning has carried on. */
  private static final int LINES_AFTER_A_WARNING = 12;

  /** The first word of a line that looks like a log level. Group 1 is set for the mild levels. */
  private static final Pattern LEVEL =
      Pattern.compile(
          "(warn|\\binfo\\b|\\bdebug\\b|\\[[wi][]:\\d ]|^[wi]\\d{4} |: [wi] )"
              + "|error|exception|fatal|critical|\\[[ef][]:\\d ]|^[ef]\\d{4} |: [ef] ");

  private static final Pattern FRAME = Pattern.compile("file \"[^\"]{1,300}\", line \\d");

  /** How far the next error line is excused by the line that announced it. */
  private enum Excuse {
    NONE,
    /** It was raised while the suspect was being handled, so only an unrelated error counts. */
    UNLESS_OWN,
    ALWAYS
  }

  /** {@code line} is the index of the line that named the cause. */
  record Suspect(Cause cause, int line, boolean warning) {}

  private @Nullable Suspect suspect;
  private boolean cleared;
  private Excuse excuse = Excuse.NONE;
  private boolean afterFrame;
  private boolean inWarning;
  private String lastCode = "";
  private int linesSinceGpuError;

  /** {@code lines} are in lower case, without their launchers' prefixes. */
  LogEnding(List<String> lines) {
    for (int at = 0; at < lines.size(); at++) {
      if (!isTraceback(lines.get(at))) {
        read(lines.get(at), at);
        lastCode = "";
      }
    }
  }

  /** The GPU error that the program died of. */
  Optional<Suspect> suspect() {
    return Optional.ofNullable(suspect)
        .filter(it -> !it.warning() || linesSinceGpuError <= LINES_AFTER_A_WARNING);
  }

  /** Whether the text shows that the program died of something else. */
  boolean blamesProgram() {
    return cleared && suspect == null;
  }

  /** A traceback quotes source code, which may hold any wording. */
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

  /** A warning, or a vague error, that follows a precise error is only its consequence. */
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

  /** Programs run on after a warning, so most of their later errors have nothing to do with it. */
  private boolean followsFromSuspect(String text) {
    return Wordings.is(Kind.NO_GPU, text)
        || (suspect != null && !suspect.warning() && Wordings.is(Kind.FOLLOW_UP, text));
  }

  private void clear() {
    suspect = null;
    cleared = true;
  }
}
