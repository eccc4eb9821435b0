package io.gpuusher.core.failure;

import io.gpuusher.core.failure.Wordings.Kind;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the error text of a failed container shows. None of the text itself is kept, because logs
 * may hold secrets.
 *
 * @param cause the cause, or null if the text shows that the GPU is not to blame
 * @param loading whether the program was loading a model
 * @param buildFlags whether the same error also appears when the image's build variables are wrong.
 *     Such an error counts only on a GPU that really lacks the stated capability
 */
public record Symptom(
    @Nullable Cause cause, boolean loading, StatedNeed stated, boolean buildFlags) {
  private static final Symptom NOT_THE_GPU = new Symptom(null, false, StatedNeed.NONE, false);

  private static final int MAX_CHARACTERS = 64 * 1024;
  private static final int MAX_LINES = 1000;

  /** A terminal or a logger may wrap the figures of one error over up to this many lines. */
  private static final int LINES_OF_AN_ERROR = 4;

  /**
   * Also matches the escaped line breaks of a JSON log, and the carriage returns of a progress bar.
   */
  private static final Pattern LINE_BREAK = Pattern.compile("[\\r\\n]|\\\\n");

  /**
   * Matches colour codes, and the prefixes that Ray, vLLM and torchrun put before each line of a
   * child's traceback. vLLM's prefix would otherwise make every such line look like an error.
   */
  private static final Pattern PREFIX =
      Pattern.compile(
          "\\e\\[[\\d;]{0,16}m|\\([^()]{1,80} pid=\\d[^()]{0,60}\\) ?|\\[rank\\d{1,5}]: ?"
              + "|error \\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d (?:\\[[^]]{1,80}] ?)?");

  /**
   * Matches the prefixes that the kubelet, gRPC and containerd put before an error, in that order.
   */
  private static final Pattern SANDBOX_PREAMBLE =
      Pattern.compile(
          "^(?:failed (?:to )?create pod sandbox: )?(?:rpc error: code = \\w+ desc = )?"
              + "(?:failed to get sandbox runtime: |unable to get oci runtime for sandbox \"\\w+\": )?");

  /**
   * Reads the end of a log or an error message. Returns empty if the text neither blames nor clears
   * the GPU.
   */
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
   * Recognises a missing runtime handler in the message of a {@code FailedCreatePodSandBox} Event.
   * Other sandbox errors may quote the pod's spec, so a tenant could plant the wording. It
   * therefore counts only directly after the runtime's own prefixes.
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
