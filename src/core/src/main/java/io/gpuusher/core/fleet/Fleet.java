package io.gpuusher.core.fleet;

import io.gpuusher.core.history.History;
import io.gpuusher.core.history.PodHistory;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.pcollections.PMap;

/**
 * A snapshot of the cluster: its nodes, its GPU pods and the {@link ClusterFacts}. Every decision
 * of the webhook, the extender and the commands reads one snapshot. A snapshot is immutable, so any
 * thread may read it without locks.
 */
public final class Fleet {
  private final List<NodeState> nodes;
  private final Map<String, Integer> indexes;
  private final Map<String, TrackedPod> pods;
  private final Map<String, TrackedPod> waiting;
  private final Set<NodeProfile> profiles;
  private final ClusterFacts cluster;
  private final Catalogue catalogue;
  private final long nodesRevision;
  private final NodeKinds kinds;
  private final long arrivals;
  private final NominationFacts nominationFacts;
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
      NodeKinds kinds,
      NominationFacts nominationFacts) {
    this.kinds = kinds;
    this.nominationFacts = nominationFacts;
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

  /** Returns every node, with or without GPUs, in order of name. */
  public List<NodeState> nodes() {
    return nodes;
  }

  public Stream<NodeState> gpuNodes() {
    return nodes.stream().filter(state -> state.node().isGpuNode());
  }

  /** Returns all nodes, grouped into the kinds that a pod with these constraints can tell apart. */
  public Stream<NodeKinds.Kind> kindsFor(NodeConstraints pod) {
    return kindsBy(NodeKinds.keysOf(pod));
  }

  /** Returns all nodes, grouped into kinds that also agree in these labels. */
  public Stream<NodeKinds.Kind> kindsBy(Set<String> labelKeys) {
    return kinds.of(nodes, labelKeys);
  }

  /** Returns the node's index in {@link #nodes}, or -1 for an unknown node. */
  public int indexOf(String name) {
    return indexes.getOrDefault(name, -1);
  }

  /**
   * Returns true if no node was added or removed between the two snapshots, so that an array
   * indexed by node is valid for both.
   */
  public boolean hasSameIndexesAs(Fleet other) {
    return indexes == other.indexes;
  }

  public Optional<NodeState> node(String name) {
    int index = indexOf(name);
    return index < 0 ? Optional.empty() : Optional.of(nodes.get(index));
  }

  /** Returns the nodes whose agent's Lease has expired. */
  public Stream<NodeState> deadAgents() {
    return cluster.deadAgents().stream().flatMap(name -> node(name).stream());
  }

  /** Returns every GPU pod, whether it is waiting, bound or finished. */
  public Collection<TrackedPod> pods() {
    return pods.values();
  }

  /** Returns the GPU pods that wait for a node. */
  public Collection<TrackedPod> waiting() {
    return waiting.values();
  }

  public Optional<TrackedPod> pod(String uid) {
    return Optional.ofNullable(pods.get(uid));
  }

  /**
   * Returns the distinct kinds of GPU node. Successive snapshots return the same instance until a
   * kind appears or disappears, so callers can cache by its identity.
   */
  public Set<NodeProfile> profiles() {
    return profiles;
  }

  /**
   * Returns the GPU pods that wait for a node, by the key of their {@link PodGroup} and then by
   * UID.
   */
  public Map<String, ? extends Map<String, TrackedPod>> waitingByGroup() {
    return waitingByGroup;
  }

  /** Returns how many GPU pods have joined any scheduler's queue since the service started. */
  public long arrivals() {
    return arrivals;
  }

  /** Returns the GPUs on which the pod's workload and containers have run well before. */
  public PodHistory historyOf(Pod pod) {
    return cluster.historyOf(pod);
  }

  /**
   * Returns the part of the history that has been saved, and so survives a restart of all replicas.
   */
  public History storedHistory() {
    return storedHistory;
  }

  /** Returns the unbound pods of each scheduler, by the scheduler's name. */
  public Map<String, SchedulerQueue> queues() {
    return queues;
  }

  /** Returns the catalogue of GPU models from which the nodes' facts were derived. */
  public Catalogue catalogue() {
    return catalogue;
  }

  /**
   * Returns a counter that rises when a node is added or removed, or changes its facts, labels,
   * taints or allocatable resources. Changes to pods do not raise it.
   */
  public long nodesRevision() {
    return nodesRevision;
  }

  /**
   * Returns the lowest priority among the pods that hold resources on any node, with or without
   * GPUs, or {@code Integer.MAX_VALUE} if there are none. A pod of no higher priority cannot
   * preempt.
   */
  public int lowestPriority() {
    return nominationFacts.lowestPriority();
  }

  /**
   * Returns whether some pod's required anti-affinity selects this pod's labels, and so may close
   * nodes to it.
   */
  public boolean mayBeRepelled(Pod pod) {
    return nominationFacts.antiAffinities().maySelect(pod);
  }

  public PodsByLabels boundPods() {
    return nominationFacts.boundPods();
  }

  /**
   * Returns the persistent volumes. Only the service reads them, so a command's snapshot has none.
   */
  public Volumes volumes() {
    return nominationFacts.volumes();
  }

  public ClusterFacts cluster() {
    return cluster;
  }
}
