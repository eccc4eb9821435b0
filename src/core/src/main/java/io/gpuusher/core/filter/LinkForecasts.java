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

/**
 * Predicts how well the GPUs that a pod gets on a node will be linked to each other. One {@link
 * Forecaster} is cached for each board, that is, for each distinct GPU topology. This class is not
 * thread-safe.
 */
public final class LinkForecasts {
  private static final int MAX_BOARDS = 256;

  /**
   * Marks a GKE node. GKE runs a device plugin of its own, which picks GPUs without regard to
   * links.
   */
  private static final String GKE_LABEL = "cloud.google.com/gke-accelerator";

  private static final String GKE_PLUGIN_OFF = "gke-no-default-nvidia-gpu-device-plugin";

  private record Board(Topology topology, boolean linkAware) {}

  private final Map<Board, Forecaster> forecasters = new HashMap<>();

  /**
   * Returns the weakest link that the pod is likely to get on the node, whether or not it is bound
   * there yet. There is no answer for a single GPU, for MIG slices and shared GPUs, or for an
   * unknown topology.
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

  /** Returns which of the node's GPUs are taken, or null if its topology is unknown. */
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

  /**
   * Returns whether NVIDIA's device plugin, which prefers well linked GPUs, picks them on this
   * node. Under DRA the scheduler picks the GPUs, and knows nothing of links.
   */
  private static boolean picksByLinks(Node node) {
    return node.facts().slices().isEmpty()
        && (node.labels().getOrDefault(GKE_LABEL, "").isEmpty()
            || "true".equals(node.labels().get(GKE_PLUGIN_OFF)));
  }
}
