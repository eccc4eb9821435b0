package io.gpuusher.core.scheduling.score;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/**
 * Turns ranks into an extender's scores from 0 to 10. The best rank gets a lead that the
 * scheduler's own score plugins cannot make up, so the other ranks share the scores from 4 down.
 */
final class ScoreNormalizer {
  static final int BEST = 10;

  private static final int RUNNER_UP = 4;

  /** Only this many of the best ranks are sorted and scored, and the rest keep the score 0. */
  private static final int RANKS_WORTH_SORTING = 128;

  private ScoreNormalizer() {}

  /**
   * Scores the ranks for a pod without preferences. Each new tier lowers the score, and differences
   * in packing use the steps that the tiers leave over.
   */
  static void scoreAll(List<Rank> ranks) {
    List<Rank> sorted = best(ranks);
    int tiers = 0;
    for (int at = 1; at < sorted.size(); at++) {
      tiers += sorted.get(at).compareTier(sorted.get(at - 1)) != 0 ? 1 : 0;
    }
    int spareSteps = Math.max(1, RUNNER_UP - tiers);
    Rank above = sorted.get(0);
    above.score = BEST;
    for (Rank rank : sorted.subList(1, sorted.size())) {
      boolean step =
          rank.compareTier(above) != 0 || (rank.compareTo(above) != 0 && spareSteps-- > 0);
      rank.score = step ? below(above, rank) : above.score;
      above = rank;
    }
  }

  /**
   * Scores the ranks for a pod with preferences. Only tiers lower the score, so that the pod's
   * preferences decide within a tier.
   *
   * @param hintAtPacking whether to spread the best tier over the scores from 10 to 5, in the order
   *     of packing
   */
  static void scoreTiers(List<Rank> ranks, boolean hintAtPacking) {
    List<Rank> sorted = ranks.stream().sorted().toList();
    Rank above = sorted.get(0);
    above.score = BEST;
    int packingSteps = 0;
    for (Rank rank : sorted.subList(1, sorted.size())) {
      if (rank.compareTier(above) != 0) {
        rank.score = below(above, rank);
      } else if (hintAtPacking && above.score > RUNNER_UP && rank.compareTo(above) != 0) {
        int halvings = Integer.SIZE - Integer.numberOfLeadingZeros(++packingSteps);
        rank.score = Math.max(RUNNER_UP + 1, BEST - halvings);
      } else {
        rank.score = above.score;
      }
      above = rank;
    }
  }

  /**
   * Returns the score for a rank that is one step worse. Zero is reached only by a step to a higher
   * level of doubt.
   */
  private static int below(Rank above, Rank rank) {
    int floor = rank.doubt == above.doubt ? Math.min(1, above.score) : 0;
    return Math.max(floor, Math.min(RUNNER_UP, above.score - 1));
  }

  private static List<Rank> best(List<Rank> ranks) {
    var worstFirst = new PriorityQueue<Rank>(Comparator.reverseOrder());
    for (Rank rank : ranks) {
      if (worstFirst.size() < RANKS_WORTH_SORTING) {
        worstFirst.add(rank);
      } else if (rank.compareTo(worstFirst.element()) < 0) {
        worstFirst.remove();
        worstFirst.add(rank);
      }
    }
    return worstFirst.stream().sorted().toList();
  }
}
