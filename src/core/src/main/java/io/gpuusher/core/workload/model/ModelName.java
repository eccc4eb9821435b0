package io.gpuusher.core.workload.model;

import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;

/**
 * Reads the parameter count and the quantization from the name of a model or its folder, such as
 * {@code Qwen3-30B-A3B-FP8}.
 *
 * @param text the name in lower case, without the publisher or parent folders
 */
record ModelName(String text) {
  /**
   * The experts of an 8x7B model share their attention layers, so it has only about this share of
   * 56B parameters.
   */
  private static final double EXPERTS_SHARE = 0.7;

  /** Below this, a count in millions is a context length, as in {@code 7B-Instruct-1M}. */
  private static final double FEWEST_PARAMETERS = 11e6;

  private static final Pattern COUNT =
      Pattern.compile(
          "(?<![a-z\\d.])(?:(\\d{1,3})x)?(\\d{1,4}(?:\\.\\d{1,3})?)([mbt])(?![a-z\\d])");

  /** In a name with one of these words, a count may be the number of training tokens. */
  private static final Pattern TRAINING_DATA =
      Pattern.compile(
          "(?<![a-z])(?:tok(?:ens?)?|fineweb|pile|c4|slimpajama|redpajama|dolma|dclm)(?![a-z])");

  private static final Pattern ACTIVE_PARAMETERS =
      Pattern.compile("(?<![a-z\\d])a\\d[\\d.]{0,5}b(?![a-z])");
  private static final Pattern WORD_BREAK = Pattern.compile("[^a-z\\d]+");
  private static final Pattern TOKEN = Pattern.compile("[a-z]+|\\d+");

  /**
   * Returns the runs of letters and of digits, so that {@code llama3_70b} and {@code llama-3-70b}
   * are equal.
   */
  List<String> tokens() {
    return TOKEN.matcher(text).results().map(MatchResult::group).toList();
  }

  Optional<Quantization> quantization() {
    return Quantization.among(WORD_BREAK.splitAsStream(text).toList());
  }

  /**
   * Returns whether the name gives the active parameters of a mixture of experts, as {@code A3B}
   * does.
   */
  boolean namesExperts() {
    return ACTIVE_PARAMETERS.matcher(text).find();
  }

  /**
   * Returns the first count in the name, which is the total in {@code 30B-A3B}, or 0 if there is
   * none.
   */
  double likelyParameters() {
    return counts().findFirst().orElse(0);
  }

  /**
   * Returns the number of parameters that the model is sure to have. Names also count training
   * tokens, as in {@code 460M-1T}, and the parameters of a teacher model. So the smallest count is
   * taken, and counts in trillions are ignored.
   */
  double provenParameters() {
    return TRAINING_DATA.matcher(text).find()
        ? 0
        : counts().filter(it -> it < 1e12).min().orElse(0);
  }

  private DoubleStream counts() {
    return COUNT
        .matcher(text)
        .results()
        .mapToDouble(ModelName::count)
        .filter(it -> it >= FEWEST_PARAMETERS);
  }

  private static double count(MatchResult match) {
    double each =
        Double.parseDouble(match.group(2)) * Math.pow(1000, 2 + "mbt".indexOf(match.group(3)));
    return match.group(1) == null ? each : EXPERTS_SHARE * Integer.parseInt(match.group(1)) * each;
  }
}
