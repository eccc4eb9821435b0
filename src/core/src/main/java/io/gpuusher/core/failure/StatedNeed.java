package io.gpuusher.core.failure;

import io.gpuusher.core.gpu.cuda.Capability;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What an error message says that the program needs. With it, a lesson can also rule out GPU models
 * on which the container has never been tried.
 *
 * @param capability the minimum compute capability, or null if the error names none
 * @param memoryMiB in a {@link Symptom}, how much more memory the program needed; in a {@link
 *     Lesson}, the total that a GPU must have. It is 0 if the error does not say
 */
public record StatedNeed(@Nullable Capability capability, long memoryMiB) {
  public static final StatedNeed NONE = new StatedNeed(null, 0);

  private static final String NUMBER = "(?:sm_? ?)?(\\d{1,3}(?:\\.\\d)?)";

  /**
   * Wordings that state a minimum capability. "Requires sm90" is not among them, because it may
   * mean that exact architecture and no later one.
   */
  private static final List<Pattern> LOWER_BOUNDS =
      List.of(
          Pattern.compile(
              "(?:capabilit(?:y|ies)|\\bsm|\\bcc)(?: of)? ?(?:at least|>=|below|<) ?" + NUMBER),
          Pattern.compile("minimum (?:required )?(?:cuda |compute )?capability(?::| is) " + NUMBER),
          Pattern.compile(
              "(?:capability(?: of)? |\\b(?=sm))"
                  + NUMBER
                  + "(?:\\+| (?:or|and) (?:higher|above|newer|later|greater))"));

  private static final Pattern AMPERE_OR_NEWER = Pattern.compile("ampere (?:gpus? )?or newer");

  static StatedNeed in(Cause cause, String error) {
    if (cause.covers() == Cause.Covers.MEMORY) {
      return new StatedNeed(null, MemoryFigures.shortfallMiB(error));
    }
    return cause.covers() == Cause.Covers.MODEL
        ? new StatedNeed(capabilityIn(error).orElse(null), 0)
        : NONE;
  }

  private static Optional<Capability> capabilityIn(String error) {
    return LOWER_BOUNDS.stream()
        .map(bound -> bound.matcher(error))
        .filter(Matcher::find)
        .flatMap(match -> Capability.parse(match.group(1)).stream())
        .findFirst()
        .or(
            () ->
                Optional.of(new Capability(8, 0))
                    .filter(it -> AMPERE_OR_NEWER.matcher(error).find()));
  }
}
