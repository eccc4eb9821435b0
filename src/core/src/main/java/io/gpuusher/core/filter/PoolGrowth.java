package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import java.util.List;

/** Finds the pools from which Karpenter would add a node for a pod. */
public final class PoolGrowth {
  private PoolGrowth() {}

  public static String describe(List<String> pools) {
    return "Karpenter can add a node from the "
        + (pools.size() == 1 ? "pool " : "pools ")
        + Text.plain(Phrases.some(pools, 3), 200);
  }

  public static List<String> poolsFor(TrackedPod tracked, Fleet fleet, NodeFilter filter) {
    return filter.poolsFor(PodInfo.of(fleet, tracked), fleet);
  }
}
