package io.gpuusher.core.fleet;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.history.History;
import io.gpuusher.core.history.HistoryRecorder;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.ResourceClaim;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/**
 * Collects changes to nodes and pods, and produces immutable {@link Fleet} snapshots. The watch
 * feeds it continuously, and the commands feed it once from files. A snapshot reuses the {@link
 * NodeState} of every node that did not change. This class is not thread-safe.
 */
public final class FleetBuilder {
  private record Booking(String node, Resources request) {}

  /** The pods bound to one node name. The watch may deliver a pod before its node. */
  private static final class Load {
    final Map<String, TrackedPod> gpuPods = new LinkedHashMap<>();
    Resources used = Resources.NONE;
    int pods;
  }

  private final Catalogue catalogue;
  private final Map<String, Node> nodes = new TreeMap<>();
  private final Map<String, Load> loads = new HashMap<>();
  private final Map<String, Booking> bookings = new HashMap<>();
  private final Map<NodeProfile, Integer> profileCounts = new HashMap<>();
  private final Set<String> changedNodes = new HashSet<>();

  private PMap<String, TrackedPod> pods = HashTreePMap.empty();
  private final PendingPods pending = new PendingPods();
  private final AllocatedClaims claims = new AllocatedClaims(changedNodes::add);
  private final NominationIndex nominationIndex = new NominationIndex();
  private final HistoryRecorder history = new HistoryRecorder();
  private ClusterFacts cluster = ClusterFacts.NONE;
  private List<NodeState> states = List.of();
  private Map<String, Integer> indexes = Map.of();
  private Set<NodeProfile> profiles = Set.of();
  private boolean membersChanged;
  private boolean profilesCounted;
  private long nodesRevision;
  private NodeKinds kinds = new NodeKinds();

  public FleetBuilder(Catalogue catalogue) {
    this.catalogue = catalogue;
  }

  /** Adds or replaces a node, and returns its previous version, if any. */
  public @Nullable Node putNode(Node node) {
    Node before = nodes.put(node.name(), node);
    membersChanged |= before == null;
    if (before == null || !before.suitsTheSamePodsAs(node)) {
      reviseNodes();
    }

    changedNodes.add(node.name());
    history.putNode(node);
    countProfile(node, 1);
    countProfile(before, -1);
    return before;
  }

  public Optional<Node> node(String name) {
    return Optional.ofNullable(nodes.get(name));
  }

  public @Nullable Node removeNode(String name) {
    Node before = nodes.remove(name);
    membersChanged |= before != null;
    changedNodes.add(name);
    reviseNodes();

    countProfile(before, -1);
    return before;
  }

  /** Adds or replaces a GPU pod, and returns its previous version, if any. */
  public @Nullable TrackedPod putPod(TrackedPod tracked) {
    TrackedPod before = pods.get(tracked.uid());
    book(tracked.pod());
    pods = pods.plus(tracked.uid(), tracked);
    pending.putGpuPod(tracked);
    claims.podChanged(before, tracked);
    history.put(tracked.pod());
    if (tracked.pod().holdsResources()) {
      requireNonNull(loads.get(tracked.pod().spec().nodeName()))
          .gpuPods
          .put(tracked.uid(), tracked);
    }
    return before;
  }

  /**
   * Counts a pod's requests against its node, or enters the pod in its scheduler's queue. Of a pod
   * without GPUs, only that and what nominations read is kept.
   */
  public void book(Pod pod) {
    pending.put(pod);
    nominationIndex.put(pod);
    Booking booking =
        pod.holdsResources() ? new Booking(pod.spec().nodeName(), Resources.of(pod.spec())) : null;
    if (!pod.isGpuPod() && Objects.equals(booking, bookings.get(pod.uid()))) {
      return;
    }
    release(pod.uid());
    if (booking != null) {
      bookings.put(pod.uid(), booking);

      Load load = loads.computeIfAbsent(booking.node(), name -> new Load());
      load.used = load.used.plus(booking.request());
      load.pods++;
      changedNodes.add(booking.node());
    }
  }

  /** Removes a pod of any kind, and returns its last version if it was a GPU pod. */
  public @Nullable TrackedPod removePod(String uid) {
    TrackedPod before = pods.get(uid);
    release(uid);
    pods = pods.minus(uid);
    pending.remove(uid);
    nominationIndex.remove(uid);
    claims.podChanged(before, null);
    if (before != null) {
      history.remove(before.pod());
    }
    return before;
  }

  /** Adds or replaces the ResourceClaim with this {@code namespace/name}, or removes it if null. */
  public void setClaim(String key, @Nullable ResourceClaim claim) {
    claims.set(key, claim);
  }

  public void changeVolumes(UnaryOperator<Volumes> change) {
    nominationIndex.changeVolumes(change);
  }

  public void setCluster(ClusterFacts facts) {
    cluster = facts;
  }

  /** Merges in the history that was read from the store. */
  public void restoreHistory(History stored) {
    history.restore(stored);
  }

  /**
   * Lets {@link #history} advance to {@code now}, and returns whether that may change it. The
   * history stays empty until this has been called, since core has no clock.
   */
  public boolean reviewHistory(Instant now, Duration forgetAfter) {
    return history.review(now, forgetAfter);
  }

  /**
   * Returns the stored history, plus what the pods had shown by the last {@link #reviewHistory}.
   */
  public History history() {
    return history.current(nodes);
  }

  /**
   * Returns the pods whose needs must be resolved again after the history has changed. A pod that
   * the webhook mutated keeps the needs that are recorded in it.
   */
  public List<Pod> podsAffectedBy(History before, History after) {
    return after.isSameAs(before)
        ? List.of()
        : pods.values().stream()
            .filter(it -> !it.mutated() && !it.pod().status().finished())
            .map(TrackedPod::pod)
            .filter(pod -> after.differsFor(pod, before))
            .toList();
  }

  public Fleet snapshot() {
    if (membersChanged) {
      reindex();
    } else if (!changedNodes.isEmpty()) {
      NodeState[] next = states.toArray(new NodeState[0]);
      for (String name : changedNodes) {
        Node node = nodes.get(name);
        if (node != null) {
          next[requireNonNull(indexes.get(name))] = stateOf(node);
        }
      }
      states = Collections.unmodifiableList(Arrays.asList(next));
    }
    if (profilesCounted && !profiles.equals(profileCounts.keySet())) {
      profiles = Set.copyOf(profileCounts.keySet());
    }
    changedNodes.clear();
    membersChanged = false;
    profilesCounted = false;
    return new Fleet(
        states,
        indexes,
        pods,
        pending,
        history.stored(),
        profiles,
        cluster,
        catalogue,
        nodesRevision,
        kinds,
        nominationIndex.facts());
  }

  private void reviseNodes() {
    nodesRevision++;
    kinds = new NodeKinds();
  }

  private void reindex() {
    List<NodeState> next = new ArrayList<>(nodes.size());
    Map<String, Integer> newIndexes = new HashMap<>(nodes.size() * 2);
    for (Node node : nodes.values()) {
      Integer before = changedNodes.contains(node.name()) ? null : indexes.get(node.name());
      newIndexes.put(node.name(), next.size());
      next.add(before == null ? stateOf(node) : states.get(before));
    }
    states = Collections.unmodifiableList(next);
    indexes = newIndexes;
  }

  private NodeState stateOf(Node node) {
    Load load = loads.get(node.name());
    List<OrphanedClaim> orphans = claims.orphansOn(node.name());
    return load == null
        ? NodeState.of(node, List.of(), Resources.NONE, orphans)
        : NodeState.of(node, List.copyOf(load.gpuPods.values()), load.used, orphans);
  }

  private void release(String uid) {
    Booking booking = bookings.remove(uid);
    if (booking == null) {
      return;
    }

    Load load = requireNonNull(loads.get(booking.node()));
    load.gpuPods.remove(uid);
    load.used = load.used.minus(booking.request());
    if (--load.pods == 0) {
      loads.remove(booking.node());
    }
    changedNodes.add(booking.node());
  }

  private void countProfile(@Nullable Node node, int change) {
    if (node != null && node.isGpuNode()) {
      NodeProfile profile = NodeProfile.of(node, catalogue);
      profilesCounted = true;
      if (profileCounts.merge(profile, change, Integer::sum) == 0) {
        profileCounts.remove(profile);
      }
    }
  }
}
