package io.gpuusher.core.verdict;

import java.util.Arrays;
import java.util.List;

/**
 * Orders nodes by the doubts about them, with the most trusted first. The most serious level is
 * compared first: by the number of its doubts, and then by how much GPU memory the node lacks.
 *
 * <p>The shortfall matters most for a pod that is doubted on every node. Packing alone would send
 * it to the smallest GPU, where it is least likely to run.
 */
public final class Doubts implements Comparable<Doubts> {
  private static final List<Effect> GRAVEST_FIRST =
      List.of(Effect.UNENFORCED, Effect.HIGH_DOUBT, Effect.MEDIUM_DOUBT, Effect.LOW_DOUBT);

  /** For each level in turn, the number of doubts and then their largest shortfall in MiB. */
  private final long[] weights = new long[2 * GRAVEST_FIRST.size()];

  public Doubts(Verdict verdict) {
    for (Reason reason : verdict.reasons()) {
      int index = 2 * GRAVEST_FIRST.indexOf(reason.effect());
      if (index >= 0) {
        weights[index]++;
        weights[index + 1] = Math.max(weights[index + 1], reason.shortfallMiB());
      }
    }
  }

  @Override
  public int compareTo(Doubts other) {
    return Arrays.compare(weights, other.weights);
  }
}
