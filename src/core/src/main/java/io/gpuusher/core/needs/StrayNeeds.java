package io.gpuusher.core.needs;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Finds needs that are written where, or so that, nothing reads them. */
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
   * Warnings for the author.
   *
   * @param onWorkload the keys of the annotations of the object of this {@code kind}
   * @param onPod those of all the pod's annotations, of which {@code pod} has only ours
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
        key -> key + " is a label, which says nothing" + MOVE,
        warnings);
    warn(
        onPod,
        key -> key.length() <= LONGEST_KEY && !Declaration.isOurs(key) && isMeantForUs(key),
        key ->
            "the annotation "
                + Text.quote(key)
                + " says nothing: ours start with "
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

  /** One of our names after something like our prefix, or a name that only we use after any. */
  private static boolean isMeantForUs(String key) {
    String letters = Spelling.letters(key);
    return (letters.contains("usher") || letters.startsWith("gpuus") ? NAMES : OWN_NAMES)
        .stream().anyMatch(letters::endsWith);
  }
}
