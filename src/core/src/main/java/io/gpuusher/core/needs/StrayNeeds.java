package io.gpuusher.core.needs;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Finds needs that an author wrote where Usher does not read them: on the workload instead of its
 * pod template, as a label, or under a misspelled prefix. Such a mistake would otherwise be silent.
 */
public final class StrayNeeds {
  private static final int MAX_WARNINGS = 4;
  private static final int LONGEST_KEY = 317;
  private static final String MOVE = ": make it an annotation of the pod template";

  private static final List<String> KEYS =
      Declaration.ANNOTATION_KEYS.stream().map(Declaration.PREFIX::concat).sorted().toList();
  private static final List<String> NAMES =
      Declaration.ANNOTATION_KEYS.stream().map(Spelling::letters).toList();
  private static final List<String> OWN_NAMES =
      Declaration.ANNOTATION_KEYS.stream()
          .filter(name -> name.contains("-"))
          .map(Spelling::letters)
          .toList();

  private StrayNeeds() {}

  /**
   * Returns a warning for each misplaced need, up to a few for each kind of mistake.
   *
   * @param onPod the keys of all the pod's annotations, since {@code pod} keeps only Usher's own
   * @param kind the kind of the workload, such as Deployment
   * @param onWorkload the keys of the workload's own annotations
   */
  public static List<String> of(
      Pod pod, Collection<String> onPod, String kind, Collection<String> onWorkload) {
    List<String> warnings = new ArrayList<>();
    warn(
        onWorkload,
        key -> Declaration.isOurs(key) && !pod.annotations().containsKey(key),
        key ->
            Text.plain(key, 80) + " is on the " + kind + ", and its pods do not inherit it" + MOVE,
        warnings);
    warn(
        KEYS,
        pod.labels()::containsKey,
        key -> key + " is a label, which Usher ignores" + MOVE,
        warnings);
    warn(
        onPod,
        key -> key.length() <= LONGEST_KEY && !Declaration.isOurs(key) && isMeantForUs(key),
        key ->
            "the annotation "
                + Text.quote(key)
                + " is ignored: ours start with "
                + Declaration.PREFIX,
        warnings);
    return warnings;
  }

  private static void warn(
      Collection<String> keys,
      Predicate<String> stray,
      UnaryOperator<String> words,
      List<String> warnings) {
    int limit = warnings.size() + MAX_WARNINGS;
    for (String key : keys) {
      if (warnings.size() < limit && stray.test(key)) {
        warnings.add(words.apply(key));
      }
    }
  }

  /**
   * Returns whether the key ends in one of Usher's annotation names after a prefix that resembles
   * Usher's. A hyphenated name such as {@code min-gpu-memory} is distinctive enough to count after
   * any prefix.
   */
  private static boolean isMeantForUs(String key) {
    String letters = Spelling.letters(key);
    return (letters.contains("usher") || letters.startsWith("gpuus") ? NAMES : OWN_NAMES)
        .stream().anyMatch(letters::endsWith);
  }
}
