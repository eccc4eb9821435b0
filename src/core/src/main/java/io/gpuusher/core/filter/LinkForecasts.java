package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.gpu.topology.Forecaster;
import io.gpuusher.core.gpu.topology.Link;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.pod.Pod;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Forecasts the links that pods get on nodes. It remembers its answers, and is for one thread. */
public final class LinkForecasts {
  private static final int MAX_BOARDS = 256;

  /** GKE runs a device plugin of its own, which picks at random. */
  private static final String GKE_LABEL = "cloud.google.com/gke-accelerator";

  private static final String GKE_PLUGIN_OFF = "gke-no-default-nvidia-gpu-device-plugin";

  private record Board(Topology topology, boolean linkAware) {}

  private final Map<Board, Forecaster> forecasters = new HashMap<>();

  /**
   * The weakest link that the pod is likely to get on the node, whether or not it is bound there
   * yet. Empty for one GPU, for slices and shares, and where the topology is unknown.
   */
  public Optional<Link> expected(NodeState state, Pod pod) {
    boolean wholeCards =
        pod.demand().byResource().keySet().stream()
            .allMatch(resource -> state.node().facts().sharingOf(resource) == Sharing.NONE);
    Occupancy before = occupancy(Occupancy.without(state, List.of(pod.uid())));
    return before == null || !wholeCards || pod.demand().total() < 2
        ? Optional.empty()
        : Optional.of(before.links().forecast(before.free(), PodInfo.claimsOf(pod)).expected());
  }

  /** Null where the topology is unknown. */
  public @Nullable Occupancy occupancy(NodeState state) {
    Node node = state.node();
    if (node.topology() == null) {
      return null;
    }
    if (forecasters.size() > MAX_BOARDS) {
      forecasters.clear();
    }
    return Occupancy.of(
        state,
        forecasters.computeIfAbsent(
            new Board(node.topology(), picksByLinks(node)),
            board -> new Forecaster(board.topology(), board.linkAware())));
  }

  /** Under DRA the scheduler picks the GPUs, and knows nothing of links. */
  private static boolean picksByLinks(Node node) {
    return node.facts().slices().isEmpty()
        && (node.labels().getOrDefault(GKE_LABEL, "").isEmpty()
            || "true".equals(node.labels().get(GKE_PLUGIN_OFF)));
  }
}
