package io.gpuusher.core.scheduling.packing;

import io.gpuusher.core.node.Resources;
import java.util.Arrays;
import java.util.Map;

/**
 * The price of one GPU of each kind of slot: the slot's share of the demand, divided by the GPUs
 * that the whole fleet still has for it. Room that is much wanted and scarce is therefore
 * expensive.
 */
public final class Prices {
  public static final Prices NONE = new Prices(Map.of(), Map.of());

  /**
   * Losses are rounded to multiples of the inverse of this, so that floating-point noise does not
   * break a tie.
   */
  private static final double RESOLUTION = 1e12;

  private final PricedSlot[] slots;
  private final double[] prices;

  /**
   * Computes the prices.
   *
   * @param shares each slot's share of the demand
   * @param fleet how many nodes have each free capacity
   */
  Prices(Map<PricedSlot, Double> shares, Map<FreeCapacity, Integer> fleet) {
    slots = shares.keySet().toArray(new PricedSlot[0]);
    double[] supply = new double[slots.length];
    fleet.forEach(
        (capacity, nodes) -> {
          for (int at = 0; at < slots.length; at++) {
            supply[at] += nodes * slots[at].in(capacity, capacity.free(), 0);
          }
        });
    prices = new double[slots.length];
    Arrays.setAll(
        prices,
        at ->
            shares.getOrDefault(slots[at], 0.0) / Math.max(supply[at], (double) slots[at].gpus()));
  }

  /**
   * Returns the price of all the slots that the request would use up or make unusable on a node
   * with this capacity.
   */
  public long loss(FreeCapacity capacity, Resources request) {
    Resources left = capacity.free().minus(request);
    long taken = request.totalGpus();
    double loss = 0;
    for (int at = 0; at < slots.length; at++) {
      double before = slots[at].in(capacity, capacity.free(), 0);
      if (before > 0) {
        loss += prices[at] * (before - slots[at].in(capacity, left, taken));
      }
    }
    return Math.round(loss * RESOLUTION);
  }
}
