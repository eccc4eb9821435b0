package io.gpuusher.core.failure;

import io.gpuusher.core.failure.Wordings.Kind;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the text of a failure shows. None of the text is kept.
 *
 * @param cause null where the text shows that the GPU is not to blame
 * @param loading a model was being loaded
 * @param buildFlags the error also appears when the image's build variables are wrong, so it counts
 *     only on a GPU that really lacks what it states
 */
public record Symptom(
    @Nullable Cause cause, boolean loading, StatedNeed stated, boolean buildFlags) {
  private static final Symptom NOT_THE_GPU = new Symptom(null, false, StatedNeed.NONE, false);

  private static final int MAX_CHARACTERS = 64 * 1024;
  private static final int MAX_LINES = 1000;

  /** A terminal or a logger may have wrapped the figures of one error over so many lines. */
  private static final int LINES_OF_AN_ERROR = 4;

  /** A JSON log has its line breaks escaped, and a progress bar ends in a carriage return. */
  private static final Pattern LINE_BREAK = Pattern.compile("[\\r\\n]|\\\\n");

  /**
   * Colours, and what Ray, vLLM and torchrun put before each line of a child's traceback. vLLM's
   * prefix would otherwise make every such line look like an error of the engine.
   */
  private static final Pattern PREFIX =
      Pattern.compile(
          "\\e\\[[\\d;]{0,16}m|\\([^()]{1,80} pid=\\d[^()]{0,60}\\) ?|\\[rank\\d{1,5}]: ?"
              + "|error \\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d (?:\\[[^]]{1,80}] ?)?");

  /** What the kubelet, gRPC and containerd put before an error, in that order. */
  private static final Pattern SANDBOX_PREAMBLE =
      Pattern.compile(
          "^(?:failed (?:to )?create pod sandbox: )?(?:rpc error: code = \\w+ desc = )?"
              + "(?:failed to get sandbox runtime: |unable to get oci runtime for sandbox \"\\w+\": )?");

  /** Empty where the end of the text says nothing either way. */
  public static Optional<Symptom> in(String text) {
    List<String> lines = lastLines(text);
    var ending = new LogEnding(lines);
    return ending
        .suspect()
        .map(suspect -> of(suspect, lines))
        .or(() -> Optional.of(NOT_THE_GPU).filter(it -> ending.blamesProgram()));
  }

  private static List<String> lastLines(String text) {
    String tail =
        text.substring(Math.max(0, text.length() - MAX_CHARACTERS)).toLowerCase(Locale.ROOT);
    List<String> lines =
        LINE_BREAK
            .splitAsStream(PREFIX.matcher(tail).replaceAll(""))
            .filter(line -> !line.isBlank())
            .toList();
    return lines.subList(Math.max(0, lines.size() - MAX_LINES), lines.size());
  }

  private static Symptom of(LogEnding.Suspect suspect, List<String> lines) {
    Cause cause = suspect.cause();
    String line = lines.get(suspect.line());
    boolean memory = cause.covers() == Cause.Covers.MEMORY;
    int end = Math.min(lines.size(), suspect.line() + LINES_OF_AN_ERROR);
    String error = memory ? String.join(" ", lines.subList(suspect.line(), end)) : line;
    if ((cause.blame() == Cause.Blame.DRIVER && shows(Kind.NO_DRIVER, lines))
        || (memory && (shows(Kind.MID_RUN, lines) || MemoryFigures.showOtherProcess(error)))) {
      return NOT_THE_GPU;
    }
    return new Symptom(
        cause,
        shows(Kind.LOADING, lines),
        StatedNeed.in(cause, error),
        Wordings.is(Kind.BUILD_FLAGS, line));
  }

  /**
   * The missing handler that a {@code FailedCreatePodSandBox} Event tells of. Other errors may
   * quote the pod, so the wording counts only where nothing but the runtime's own words precede it.
   */
  public static Optional<Symptom> inSandboxEvent(String message) {
    String rest = SANDBOX_PREAMBLE.matcher(message.toLowerCase(Locale.ROOT)).replaceFirst("");
    return Wordings.causeAtStartOf(rest)
        .filter(Cause::isMissingHandler)
        .map(cause -> new Symptom(cause, false, StatedNeed.NONE, false));
  }

  private static boolean shows(Kind kind, List<String> lines) {
    return lines.stream().anyMatch(line -> Wordings.is(kind, line));
  }
}
