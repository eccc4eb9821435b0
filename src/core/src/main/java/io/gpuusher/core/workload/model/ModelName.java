package io.gpuusher.core.workload.model;

import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;

/**
 * What the name of a model or of its folder says, such as {@code Qwen3-30B-A3B-FP8}.
 *
 * @param text in lower case, and without the publisher or the folders above
 */
record ModelName(String text) {
  /** The experts of an 8x7B share their attention layers. */
  private static final double EXPERTS_SHARE = 0.7;

  /** Below this, a count in millions is a context length, as in {@code 7B-Instruct-1M}. */
  private static final double FEWEST_PARAMETERS = 11e6;

  private static final Pattern COUNT =
      Pattern.compile(
          "(?<![a-z\\d.])(?:(\\d{1,3})x)?(\\d{1,4}(?:\\.\\d{1,3})?)([mbt])(?![a-z\\d])");

  /** Beside one of these, a count may be that of the tokens on which the model was trained. */
  private static final Pattern TRAINING_DATA =
      Pattern.compile(
          "(?<![a-z])(?:tok(?:ens?)?|fineweb|pile|c4|slimpajama|redpajama|dolma|dclm)(?![a-z])");

  private static final Pattern ACTIVE_PARAMETERS =
      Pattern.compile("(?<![a-z\\d])a\\d[\\d.]{0,5}b(?![a-z])");
  private static final Pattern WORD_BREAK = Pattern.compile("[^a-z\\d]+");
  private static final Pattern TOKEN = Pattern.compile("[a-z]+|\\d+");

  /**
   * The name's letters and numbers, so that {@code llama3_70b} is spelled as {@code Llama-3-70B}
   * is.
   */
  List<String> tokens() {
    return TOKEN.matcher(text).results().map(MatchResult::group).toList();
  }

  Optional<Quantization> quantization() {
    return Quantization.among(WORD_BREAK.splitAsStream(text).toList());
  }

  /** Whether the name counts the active parameters of a mixture of experts. */
  boolean namesExperts() {
    return ACTIVE_PARAMETERS.matcher(text).find();
  }

  /** The first count in the name, which is the total in {@code 30B-A3B}; 0 if it has none. */
  double likelyParameters() {
    return counts().findFirst().orElse(0);
  }

  /**
   * The parameters that the model surely has. Names also count training tokens, as in {@code
   * 460M-1T}, and a teacher's parameters. So the smallest count is taken, and none in trillions.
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
