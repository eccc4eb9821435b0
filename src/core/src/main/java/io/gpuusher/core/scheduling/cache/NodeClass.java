package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.filter.Occupancy;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Taint;
import io.gpuusher.core.scheduling.packing.FreeCapacity;
import io.gpuusher.core.scheduling.packing.Prices;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A set of nodes with the same facts and free capacity, which get the same verdict and rank for any
 * pod. A large cluster has far fewer classes than nodes, so filter and prioritize do their costly
 * work once for each class.
 */
public final class NodeClass {
  private static final int MAX_CACHED_LOSSES = 256;

  /**
   * What two nodes must share in order to be in one class.
   *
   * @param occupancy null if the topology is unknown
   * @param capacity what is free once the expected pods have arrived
   * @param softTaints the PreferNoSchedule taints, which lower a node's rank
   */
  public record Key(
      GpuFacts facts,
      @Nullable Occupancy occupancy,
      FreeCapacity capacity,
      List<Taint> softTaints) {
    @Override
    @SuppressWarnings("ReferenceEquality") // Facts are interned, and slow to compare in full.
    public boolean equals(@Nullable Object other) {
      return other instanceof Key that
          && facts == that.facts
          && capacity.equals(that.capacity)
          && softTaints.equals(that.softTaints)
          && Objects.equals(occupancy, that.occupancy);
    }

    @Override
    public int hashCode() {
      return 31 * (31 * System.identityHashCode(facts) + capacity.hashCode())
          + Objects.hashCode(occupancy);
    }
  }

  private final Key key;

  private long[] losses = {};

  NodeClass(Key key) {
    this.key = key;
  }

  public Key key() {
    return key;
  }

  /**
   * Returns what placing the request on a node of this class would cost. The result can be cached
   * because all classes are discarded whenever the prices change.
   *
   * @param number a small number, counted from 0, that is the same for equal requests
   */
  public long loss(Prices prices, Resources request, int number) {
    if (number >= MAX_CACHED_LOSSES) {
      return prices.loss(key.capacity(), request);
    }
    if (number >= losses.length) {
      losses = Arrays.copyOf(losses, number + 8);
    }
    if (losses[number] == 0) {
      losses[number] = prices.loss(key.capacity(), request);
    }
    return losses[number];
  }
}
