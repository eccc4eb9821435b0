package io.gpuusher.core.scheduling.score;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/**
 * Turns ranks into scores from 0 to 10. The best get a lead that the scheduler's own scorers cannot
 * make up, so the others share the few scores below it.
 */
final class ScoreNormalizer {
  static final int BEST = 10;

  private static final int RUNNER_UP = 4;

  /** Far more ranks than there are scores. */
  private static final int RANKS_WORTH_SORTING = 128;

  private ScoreNormalizer() {}

  /** Packing counts, and sets ranks apart as far as the tiers leave scores over. */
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
   * Only tiers count, so that the pod's own preference decides within one.
   *
   * @param hintAtPacking the best tier is spread over the scores above the second
   */
  static void scoreTiers(List<Rank> ranks, boolean hintAtPacking) {
    List<Rank> sorted = ranks.stream().sorted().toList();
    Rank above = sorted.get(0);
    above.score = BEST;
    int place = 0;
    for (Rank rank : sorted.subList(1, sorted.size())) {
      if (rank.compareTier(above) != 0) {
        rank.score = below(above, rank);
      } else if (hintAtPacking && above.score > RUNNER_UP && rank.compareTo(above) != 0) {
        int halvings = Integer.SIZE - Integer.numberOfLeadingZeros(++place);
        rank.score = Math.max(RUNNER_UP + 1, BEST - halvings);
      } else {
        rank.score = above.score;
      }
      above = rank;
    }
  }

  /** Zero is kept for the nodes that are less certain than the best. */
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
