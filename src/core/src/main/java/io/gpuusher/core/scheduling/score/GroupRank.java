package io.gpuusher.core.scheduling.score;

import java.util.Comparator;

/**
 * How well a node suits the next pod of a group. A better rank sorts first.
 *
 * @param nearLevel the nearest level at which the node shares a domain with the group's pods
 * @param nearPods how many of the group's pods that domain has
 * @param roomLevel the nearest level at which the node's domain has room for the rest of the group
 * @param roomOrder orders the domains of one level: the tightest fit first if the group's size is
 *     known and fits, and otherwise the roomiest
 * @param domain the domain's name, which breaks ties so that all of a group's pods choose the same
 *     domain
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
  @SuppressWarnings("ReferenceEquality") // Most pods have no group, and share the instance NONE.
  public int compareTo(GroupRank other) {
    return this == other ? 0 : ORDER.compare(this, other);
  }
}
