package io.gpuusher.core.scheduling;

import java.time.Duration;
import java.util.List;

/**
 * The settings under {@code extender} that decide how nodes are ranked and nominated.
 *
 * @param shortlist filter passes only this many of the best nodes for a pod without preferences; 0
 *     passes all
 * @param alwaysPack whether packing also ranks the nodes for pods with preferences, which suits a
 *     scheduler whose weights let the preferences win anyway
 * @param groupLevels the node labels that tell how near two nodes are, nearest level first
 * @param nominationMinNodes the smallest cluster in which Usher nominates nodes. In a smaller one,
 *     the scheduler's search is faster.
 * @param maxWait how long one filter call may wait for another scheduler's bindings. It must stay
 *     below the calling scheduler's {@code httpTimeout}; the default suits 2 s.
 */
public record PlacementSettings(
    int shortlist,
    boolean alwaysPack,
    List<String> groupLevels,
    int nominationMinNodes,
    Duration maxWait) {
  public static final PlacementSettings DEFAULT =
      new PlacementSettings(
          0,
          false,
          List.of(
              "nvidia.com/gpu.clique",
              "accelerator.topograph.run/domain",
              "network.topology.nvidia.com/accelerator",
              "fabric.topograph.run/tier-0",
              "network.topology.nvidia.com/leaf",
              "cloud.google.com/gce-topology-subblock",
              "topology.k8s.aws/network-node-layer-3",
              "fabric.topograph.run/tier-1",
              "network.topology.nvidia.com/spine",
              "cloud.google.com/gce-topology-block",
              "topology.k8s.aws/network-node-layer-2",
              "fabric.topograph.run/tier-2",
              "network.topology.nvidia.com/core",
              "topology.k8s.aws/network-node-layer-1"),
          300,
          Duration.ofMillis(1_500));

  /** Creates settings with the default {@code maxWait}. */
  public PlacementSettings(
      int shortlist, boolean alwaysPack, List<String> groupLevels, int nominationMinNodes) {
    this(shortlist, alwaysPack, groupLevels, nominationMinNodes, DEFAULT.maxWait());
  }
}
