package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.topology.ContainerGpuRequest;
import io.gpuusher.core.gpu.topology.Forecaster;
import io.gpuusher.core.gpu.topology.FreeGpus;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.gpu.topology.Link;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * Which of a node's GPUs are taken, as far as the agent or DRA has reported. The node's counts may
 * show more GPUs in use than have a known holder, so the link forecasts allow for any choice of
 * those.
 *
 * @param links the forecaster for the node's topology
 * @param unsettled how many of the GPUs without a known holder belong to pods that are terminating
 *     or have not started, and so may be free when the kubelet admits a new pod
 * @param leaving bit mask of the GPUs that terminating pods are known to hold
 */
public record Occupancy(Forecaster links, FreeGpus free, int unsettled, int leaving) {
  public static Occupancy of(NodeState state, Forecaster links) {
    int all = links.board().all();
    int claimed = 0;
    int leaving = 0;
    int unsettled = 0;
    for (TrackedPod tracked : state.pods()) {
      Pod pod = tracked.pod();
      int held = devicesOf(pod, state.node()) & all;
      boolean terminating = pod.status().deletion() != null;
      claimed |= held;
      leaving |= terminating ? held : 0;
      if (terminating || !hasStarted(pod)) {
        unsettled += PodInfo.bounded(pod.demand().total() - Integer.bitCount(held));
      }
    }
    // If the node counts fewer free GPUs than have no known holder, the rest are held by some pod
    // or are not allocatable.
    int unclaimed = all & ~claimed;
    int held = PodInfo.bounded(Integer.bitCount(unclaimed) - freeCards(state));
    return new Occupancy(links, new FreeGpus(unclaimed, held), Math.min(held, unsettled), leaving);
  }

  /** Returns the bit mask of the GPUs that the agent or a DRA allocation shows the pod to hold. */
  public static int devicesOf(Pod pod, Node node) {
    int held = 0;
    for (Device device : node.devices()) {
      boolean onBoard = device.index() >= 0 && device.index() < Topology.MAX_GPUS;
      held |= onBoard && device.isHeldBy(pod) ? 1 << device.index() : 0;
    }
    return held;
  }

  public static boolean hasStarted(Pod pod) {
    return pod.status().started() != null || pod.status().phase().equals("Running");
  }

  /** Returns the node as it would be without the GPU pods of these UIDs. */
  public static NodeState without(NodeState state, Collection<String> uids) {
    Resources free = state.free();
    List<TrackedPod> staying = new ArrayList<>();
    for (TrackedPod tracked : state.pods()) {
      if (uids.contains(tracked.uid())) {
        free = free.plus(Resources.of(tracked.pod().spec()));
      } else {
        staying.add(tracked);
      }
    }
    return state.with(staying, free);
  }

  /**
   * Estimates which GPUs are free once the {@code expected} pods have arrived too. In a burst of
   * pods, Usher must decide long before the agent reports who holds which GPU.
   */
  public FreeGpus likelyFree(NodeState state, List<Pod> expected) {
    FreeGpus likely = free;
    for (Pod pod : expected) {
      likely = withContainers(likely.less(PodInfo.bounded(pod.demand().total())), pod);
    }
    for (TrackedPod tracked : state.pods()) {
      if (likely.held() > 1 && devicesOf(tracked.pod(), state.node()) == 0) {
        likely = withContainers(likely, tracked.pod());
      }
    }
    return likely;
  }

  private FreeGpus withContainers(FreeGpus before, Pod pod) {
    FreeGpus after = before;
    if (pod.demand().of(GpuResources.WHOLE) > 1) {
      for (ContainerGpuRequest claim : PodInfo.claimsOf(pod)) {
        after = claim.reusable() ? after : links.withTogether(after, claim.gpus());
      }
    }
    return after;
  }

  /**
   * Returns whether every set of the node's GPUs meets the need, so that it does not matter which
   * are free.
   */
  public boolean alwaysMeets(Interconnect need) {
    return need.allows(links.weakest());
  }

  /**
   * Returns the weakest link that a pod can get if other pods first take up to {@code atStake}
   * GPUs.
   */
  Link worst(List<ContainerGpuRequest> claims, int atStake) {
    var certain = new FreeGpus(free.unclaimed(), free.held() - unsettled);
    Link worst = links.promise(certain, unsettled + atStake, claims);
    if (leaving == 0) {
      return worst;
    }
    // The terminating pods may be gone by then, and more free GPUs can make the device plugin
    // choose a worse set.
    var later = new FreeGpus(certain.unclaimed() | leaving, certain.held());
    return worst.weaker(links.promise(later, unsettled + atStake, claims));
  }

  private static long freeCards(NodeState state) {
    long cards = 0;
    for (Map.Entry<String, Long> free : state.free().gpus().entrySet()) {
      cards += state.node().facts().sharingOf(free.getKey()) == Sharing.NONE ? free.getValue() : 0;
    }
    return cards;
  }
}
