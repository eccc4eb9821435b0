package io.gpuusher.core.scheduling.packing;

import io.gpuusher.core.node.Resources;
import java.util.Arrays;
import java.util.Map;

/** What each slot is worth: its share of the demand, over how many of it the fleet has left. */
public final class Prices {
  public static final Prices NONE = new Prices(Map.of(), Map.of());

  /** Losses that agree to this many parts are a tie, whatever the order they were added in. */
  private static final double RESOLUTION = 1e12;

  private final PricedSlot[] slots;
  private final double[] prices;

  /**
   * @param fleet how many nodes have each space
   */
  Prices(Map<PricedSlot, Double> shares, Map<FreeCapacity, Integer> fleet) {
    slots = shares.keySet().toArray(new PricedSlot[0]);
    double[] supply = new double[slots.length];
    fleet.forEach(
        (space, nodes) -> {
          for (int at = 0; at < slots.length; at++) {
            supply[at] += nodes * slots[at].in(space, space.free(), 0);
          }
        });
    prices = new double[slots.length];
    Arrays.setAll(
        prices,
        at ->
            shares.getOrDefault(slots[at], 0.0) / Math.max(supply[at], (double) slots[at].gpus()));
  }

  /** The worth of the slots that a request would use up or spoil. */
  public long loss(FreeCapacity space, Resources request) {
    Resources left = space.free().minus(request);
    long taken = request.totalGpus();
    double loss = 0;
    for (int at = 0; at < slots.length; at++) {
      double before = slots[at].in(space, space.free(), 0);
      if (before > 0) {
        loss += prices[at] * (before - slots[at].in(space, left, taken));
      }
    }
    return Math.round(loss * RESOLUTION);
  }
}
