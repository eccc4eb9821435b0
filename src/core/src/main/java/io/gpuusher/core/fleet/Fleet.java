package io.gpuusher.core.fleet;

import io.gpuusher.core.history.History;
import io.gpuusher.core.history.PodHistory;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.Pod;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.pcollections.PMap;

/** The cluster at one moment. Immutable, so any thread may read it without locks. */
public final class Fleet {
  private final List<NodeState> nodes;
  private final Map<String, Integer> indexes;
  private final Map<String, TrackedPod> pods;
  private final Map<String, TrackedPod> waiting;
  private final Set<NodeProfile> profiles;
  private final ClusterFacts cluster;
  private final Catalogue catalogue;
  private final long nodesRevision;
  private final long arrivals;
  private final int lowestPriority;
  private final History storedHistory;
  private final Map<String, SchedulerQueue> queues;
  private final Map<String, PMap<String, TrackedPod>> waitingByGroup;

  Fleet(
      List<NodeState> nodes,
      Map<String, Integer> indexes,
      Map<String, TrackedPod> pods,
      PendingPods pending,
      History storedHistory,
      Set<NodeProfile> profiles,
      ClusterFacts cluster,
      Catalogue catalogue,
      long nodesRevision,
      int lowestPriority) {
    this.lowestPriority = lowestPriority;
    this.nodesRevision = nodesRevision;
    this.catalogue = catalogue;
    this.nodes = nodes;
    this.indexes = indexes;
    this.pods = pods;
    this.storedHistory = storedHistory;
    this.waiting = pending.waiting();
    this.waitingByGroup = pending.byGroup();
    this.queues = pending.queues();
    this.arrivals = pending.arrivals();
    this.profiles = profiles;
    this.cluster = cluster;
  }

  /** Every node, with or without GPUs, in order of name. */
  public List<NodeState> nodes() {
    return nodes;
  }

  public Stream<NodeState> gpuNodes() {
    return nodes.stream().filter(state -> state.node().isGpuNode());
  }

  /** The node's place in {@link #nodes}, or -1. */
  public int indexOf(String name) {
    return indexes.getOrDefault(name, -1);
  }

  /** Whether every node has the same place in both snapshots. */
  public boolean hasSameIndexesAs(Fleet other) {
    return indexes == other.indexes;
  }

  public Optional<NodeState> node(String name) {
    int index = indexOf(name);
    return index < 0 ? Optional.empty() : Optional.of(nodes.get(index));
  }

  /** The nodes whose agent's Lease has expired. */
  public Stream<NodeState> deadAgents() {
    return cluster.deadAgents().stream().flatMap(name -> node(name).stream());
  }

  /** Every GPU pod: waiting, bound and finished. */
  public Collection<TrackedPod> pods() {
    return pods.values();
  }

  /** The GPU pods that wait for a node. */
  public Collection<TrackedPod> waiting() {
    return waiting.values();
  }

  public Optional<TrackedPod> pod(String uid) {
    return Optional.ofNullable(pods.get(uid));
  }

  /** The kinds of GPU node. The same instance until a kind comes or goes. */
  public Set<NodeProfile> profiles() {
    return profiles;
  }

  /** The GPU pods that wait for a node, by the key of their group and then by UID. */
  public Map<String, ? extends Map<String, TrackedPod>> waitingByGroup() {
    return waitingByGroup;
  }

  /** How many pods have joined any scheduler's queue so far. */
  public long arrivals() {
    return arrivals;
  }

  /** Where the pod's workload and containers have run well before. */
  public PodHistory historyOf(Pod pod) {
    return cluster.historyOf(pod);
  }

  /** The part of the history that a restart of all replicas would not lose. */
  public History storedHistory() {
    return storedHistory;
  }

  /** By the scheduler's name. */
  public Map<String, SchedulerQueue> queues() {
    return queues;
  }

  /** The one by which the nodes were read. */
  public Catalogue catalogue() {
    return catalogue;
  }

  /**
   * Rises when a node comes or goes, or changes its facts, labels, taints or allocatable. Pods do
   * not move it.
   */
  public long nodesRevision() {
    return nodesRevision;
  }

  /**
   * The lowest priority among the pods that hold room on a node, with or without GPUs. It is {@code
   * Integer.MAX_VALUE} when there are none.
   */
  public int lowestPriority() {
    return lowestPriority;
  }

  public ClusterFacts cluster() {
    return cluster;
  }
}
