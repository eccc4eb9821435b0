package io.gpuusher.core.fleet;

import java.util.List;
import java.util.Map;

/**
 * A ClusterQueue of Kueue, which says which flavors its workloads may use, and how much of each.
 *
 * @param cohort the name of the group of queues that lend each other quota, or empty
 * @param flavors in the order in which Kueue tries them
 */
public record ClusterQueue(String name, String cohort, List<FlavorQuotas> flavors) {
  /** The quotas of one flavor, by the name of the resource. */
  public record FlavorQuotas(String flavor, Map<String, Quota> byResource) {}

  /**
   * The quota of one resource. CPU is counted in millicores, and all else in whole units.
   *
   * @param borrowingLimit the most that the queue may borrow from its cohort
   * @param lendingLimit the most that the queue lends to its cohort
   */
  public record Quota(long nominal, long borrowingLimit, long lendingLimit) {
    static final Quota NONE = new Quota(0, 0, 0);
  }

  /** Returns the quotas of a flavor, which are empty if the queue does not list that flavor. */
  public Map<String, Quota> quotasOf(String flavor) {
    return flavors.stream()
        .filter(it -> it.flavor().equals(flavor))
        .findFirst()
        .map(FlavorQuotas::byResource)
        .orElse(Map.of());
  }
}
