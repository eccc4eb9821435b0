package io.gpuusher.core.scheduling.score;

import java.util.Comparator;

/**
 * How well some nodes suit the next pod of a group. Better ranks compare less.
 *
 * @param nearLevel the nearest level at which they share a domain with the group's pods
 * @param nearPods how many of the group's pods that domain has
 * @param roomLevel the nearest level at which their domain has room for the rest of the group
 * @param roomOrder among domains of one level: the tightest fit first, or else the roomiest
 * @param domain breaks ties, so that all of a group's pods choose the same one
 */
record GroupRank(int nearLevel, int nearPods, int roomLevel, long roomOrder, String domain)
    implements Comparable<GroupRank> {
  static final int NO_LEVEL = Integer.MAX_VALUE;
  static final GroupRank NONE = new GroupRank(NO_LEVEL, 0, NO_LEVEL, 0, "");

  private static final Comparator<GroupRank> ORDER =
      Comparator.comparingInt(GroupRank::nearLevel)
          .thenComparingInt(groupRank -> -groupRank.nearPods())
          .thenComparingInt(GroupRank::roomLevel)
          .thenComparingLong(GroupRank::roomOrder)
          .thenComparing(GroupRank::domain);

  @Override
  @SuppressWarnings("ReferenceEquality") // Most pods have no group.
  public int compareTo(GroupRank other) {
    return this == other ? 0 : ORDER.compare(this, other);
  }
}
