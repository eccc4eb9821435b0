package io.gpuusher.core.scheduling.cache;

import static java.util.Comparator.comparingLong;

import io.gpuusher.core.fleet.SchedulerQueue.Binding;
import io.gpuusher.core.fleet.SchedulerQueue.Entry;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Taint;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells the guard where one pod could collide, at this moment, with the pods of other schedulers,
 * which are called its rivals. There are three degrees: a collision is possible, it is likely, or a
 * rival has already taken the room.
 */
public final class Contention {
  /** A node is expected to get at most this many times its even share of the rivals. */
  private static final int UNEVENNESS = 2;

  private static final Comparator<Rivals> LARGEST_FIRST =
      comparingLong((Rivals it) -> it.request.totalGpus())
          .thenComparingLong(it -> it.request.cpuMilli())
          .thenComparingLong(it -> it.request.memoryBytes())
          .reversed();

  /** Counts the rivals that have the same requests and constraints. */
  static final class Rivals {
    private final Resources request;
    private final NodeConstraints constraints;

    /**
     * The number of pods that are new in their scheduler's queue, or are expected as the rest of a
     * burst.
     */
    int queued;

    /** The number of pods that a continuous stream is expected to bring in the next second. */
    int streaming;

    /**
     * The number of pods that their scheduler has found unschedulable or left waiting. They count
     * only on nodes that have just gained room.
     */
    int parked;

    /** How many such pods the whole cluster has room for; negative until first computed. */
    private double clusterRoom = -1;

    private Rivals(Entry pod) {
      this.request = pod.request();
      this.constraints = pod.constraints();
    }
  }

  private final Resources request;
  private final NodeInfo[] nodeInfos;
  private final Supplier<Resources> findUnplaced;
  private final long nowMillis;
  private final IdentityHashMap<NodeConstraints, Map<Resources, Rivals>> kinds =
      new IdentityHashMap<>();
  private final Map<String, Resources> justBound = new HashMap<>();
  private final Map<List<Taint>, List<Rivals>> tolerating = new HashMap<>();
  private @Nullable Map<String, List<Rivals>> byOnlyNode;
  private @Nullable Resources unplaced;

  Contention(
      Resources request, NodeInfo[] nodeInfos, Supplier<Resources> unplaced, long nowMillis) {
    this.request = request;
    this.nodeInfos = nodeInfos;
    this.findUnplaced = unplaced;
    this.nowMillis = nowMillis;
  }

  Rivals rivalsLike(Entry pod) {
    return kinds
        .computeIfAbsent(pod.constraints(), it -> new HashMap<>())
        .computeIfAbsent(pod.request(), it -> new Rivals(pod));
  }

  void addBinding(Binding binding) {
    justBound.merge(binding.node(), binding.pod().request(), Resources::plus);
  }

  /** Returns whether there are no rivals at all, so that no node needs checking. */
  public boolean isAbsent() {
    return kinds.isEmpty() && justBound.isEmpty();
  }

  /**
   * Returns whether the node is full only because of a rival that was bound a moment ago. The
   * calling scheduler offers such a node when it has not seen that binding yet.
   */
  public boolean isTaken(NodeInfo nodeInfo) {
    Resources bound = justBound.get(nodeInfo.name());
    Resources free = nodeInfo.state.free();
    return bound != null && !free.holds(request) && free.plus(bound).holds(request);
  }

  /** Returns whether the node would overflow if every rival that can use it went there. */
  public boolean isPossible(NodeInfo nodeInfo) {
    Resources demand = Resources.NONE;
    for (Rivals rivals : rivalsFor(nodeInfo)) {
      int pods = rivals.queued + rivals.streaming + retrying(rivals, nodeInfo);
      demand = pods == 0 ? demand : demand.minus(rivals.request, -pods);
    }
    if (demand.equals(Resources.NONE) && !justBound.containsKey(nodeInfo.name())) {
      return false;
    }
    if (unplaced == null) {
      unplaced = findUnplaced.get();
    }
    return overflows(nodeInfo, demand, unplaced);
  }

  /**
   * Returns whether the node would overflow with its share of the rivals, which follows from its
   * share of the room that they have in the cluster. Shares are rounded up once, for the largest
   * rival, so that a single large pod counts on every node and many different small pods do not. A
   * continuous stream's share is rounded down, so it counts only on a node that can expect one of
   * its pods within a second.
   */
  public boolean isLikely(NodeInfo nodeInfo) {
    Resources demand = Resources.NONE;
    double shares = 0;
    for (Rivals rivals : rivalsFor(nodeInfo)) {
      double before = Math.ceil(shares);
      shares += rivals.queued == 0 ? 0 : rivals.queued * shareOf(rivals, nodeInfo);
      int streaming =
          rivals.streaming == 0 ? 0 : (int) (rivals.streaming * shareOf(rivals, nodeInfo));
      int pods = (int) (Math.ceil(shares) - before) + streaming + retrying(rivals, nodeInfo);
      demand = pods == 0 ? demand : demand.minus(rivals.request, -pods);
    }
    return overflows(nodeInfo, demand, Resources.NONE);
  }

  private boolean overflows(NodeInfo nodeInfo, Resources rivals, Resources ours) {
    // Under DRA both schedulers would allocate the first free device, however many are free.
    if (rivals.totalGpus() > 0 && !nodeInfo.state.node().facts().slices().isEmpty()) {
      return true;
    }
    // The calling scheduler has found room here, perhaps without knowing of the latest bindings. If
    // the pod does not fit even without those, then Usher's expected pods or its snapshot are
    // wrong, and no rival is the cause.
    Resources bound = justBound.getOrDefault(nodeInfo.name(), Resources.NONE);
    for (Resources room : List.of(nodeInfo.expectedFree(), nodeInfo.state.free())) {
      if (room.plus(bound).holds(request)) {
        return !room.minus(rivals).minus(ours).holds(request);
      }
    }
    return false;
  }

  /**
   * Returns how many parked rivals may be retried on this node. A parked pod that already fitted
   * here, and was not bound, is stuck for another reason.
   */
  private int retrying(Rivals rivals, NodeInfo nodeInfo) {
    return rivals.parked > 0 && nodeInfo.hasJustOpenedFor(rivals.request, nowMillis)
        ? rivals.parked
        : 0;
  }

  private double shareOf(Rivals rivals, NodeInfo nodeInfo) {
    if (!rivals.constraints.onlyNode().isEmpty()) {
      return 1;
    }
    if (rivals.clusterRoom < 0) {
      rivals.clusterRoom =
          Stream.of(nodeInfos)
              .filter(it -> it.state.node().admits(rivals.constraints))
              .mapToDouble(it -> copies(it.state.free(), rivals.request))
              .sum();
    }
    return Math.min(
        1,
        UNEVENNESS
            * copies(nodeInfo.state.free(), rivals.request)
            / Math.max(1, rivals.clusterRoom));
  }

  /**
   * Returns how many such rivals fit, but at most the kubelet's default limit of 110 pods on a
   * node.
   */
  private static double copies(Resources free, Resources each) {
    long copies = free.copiesByCpuAndMemory(each, 110);
    for (Map.Entry<String, Long> gpus : each.gpus().entrySet()) {
      copies = Math.min(copies, free.gpus(gpus.getKey()) / Math.max(1, gpus.getValue()));
    }
    return Math.max(0, copies);
  }

  /** Returns the rivals whose constraints allow the node, and whose requests fit there. */
  private List<Rivals> rivalsFor(NodeInfo nodeInfo) {
    if (byOnlyNode == null) {
      // Index the rivals by the node that they are tied to, since a DaemonSet has a different pod
      // for every node.
      byOnlyNode =
          kinds.values().stream()
              .flatMap(alike -> alike.values().stream())
              .sorted(LARGEST_FIRST)
              .collect(Collectors.groupingBy(it -> it.constraints.onlyNode()));
    }
    Node node = nodeInfo.state.node();
    List<Rivals> free = byOnlyNode.getOrDefault("", List.of());
    List<Rivals> untied =
        tolerating.computeIfAbsent(
            node.taints(),
            taints ->
                free.stream().filter(it -> it.constraints.untolerated(taints).isEmpty()).toList());
    List<Rivals> tied = byOnlyNode.getOrDefault(node.name(), List.of());
    if (untied.isEmpty() && tied.isEmpty()) {
      return List.of();
    }
    return Stream.concat(tied.stream(), untied.stream())
        .filter(it -> nodeInfo.state.free().holds(it.request) && node.admits(it.constraints))
        .toList();
  }
}
