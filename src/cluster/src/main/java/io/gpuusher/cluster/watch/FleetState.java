package io.gpuusher.cluster.watch;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.core.fleet.Claims;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetListener;
import io.gpuusher.core.fleet.FleetListener.Watched;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.pod.Pod;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Applies the informers' changes to the fleet, publishes snapshots of it, and notifies the
 * listeners. Only the {@link FleetWriter}'s thread may call it, except where a method says so.
 *
 * <p>A change first only queues its notifications. {@link #publish} then makes a snapshot current
 * and delivers them, so a listener always gets a snapshot that includes the change.
 */
final class FleetState {
  private interface Notification {
    void deliver(FleetListener listener, Fleet snapshot);
  }

  private final FleetAssembler assembler;
  private final Predicate<Set<String>> enoughKinds;
  private final List<FleetListener> listeners = new CopyOnWriteArrayList<>();
  private final List<Notification> pending = new ArrayList<>();
  private final CompletableFuture<Fleet> first = new CompletableFuture<>();

  /** The plural names of the kinds whose first list is complete. */
  private final Set<String> listedKinds = new HashSet<>();

  /** Which of pods and nodes are in the middle of a list. */
  private final Set<Watched> listing = EnumSet.allOf(Watched.class);

  /** The latest resource versions of pods and nodes, for the first snapshot's notifications. */
  private final Map<Watched, String> versions = new EnumMap<>(Watched.class);

  private volatile @Nullable Fleet current;
  private Instant podsCurrentAsOf = Instant.EPOCH;
  private boolean changed;

  /** The first snapshot waits until the kinds that have been listed satisfy {@code enoughKinds}. */
  FleetState(FleetAssembler assembler, Predicate<Set<String>> enoughKinds) {
    this.assembler = assembler;
    this.enoughKinds = enoughKinds;
  }

  /** Any thread may call this. */
  void addListener(FleetListener listener) {
    listeners.add(listener);
  }

  /** Returns the latest snapshot. Any thread may call this. */
  Optional<Fleet> current() {
    return Optional.ofNullable(current);
  }

  /** Returns a future of the first snapshot. Any thread may call this. */
  CompletableFuture<Fleet> first() {
    return first.copy();
  }

  void putPod(Pod pod) {
    changed = true;
    versions.put(Watched.PODS, pod.resourceVersion());
    putAndAnnounce(pod);
  }

  /** Removes a pod. {@code last} is its final state, or null if the watch missed the deletion. */
  void removePod(String uid, @Nullable Pod last) {
    changed = true;
    assembler.podWithoutGpus(uid).ifPresent(it -> announceWithoutGpus(asDeleted(it, last), true));
    TrackedPod known = assembler.removePod(uid);
    if (last != null) {
      versions.put(Watched.PODS, last.resourceVersion());
    }
    if (known != null) {
      var gone = new TrackedPod(asDeleted(known.pod(), last), known.needs(), known.mutated());
      announce((listener, fleet) -> listener.podDeleted(gone, last == null, fleet));
    }
  }

  void changeClaims(String key, UnaryOperator<Claims> change) {
    changed = true;
    assembler.changeClaims(key, change, this::putAndAnnounce);
  }

  void putNode(NodeObject object) {
    versions.put(Watched.NODES, object.resourceVersion());
    announceNode(assembler.putNode(object));
  }

  /** Removes a node. {@code resourceVersion} is null if the watch missed the deletion. */
  void removeNode(String name, @Nullable String resourceVersion) {
    changed = true;
    Node before = assembler.removeNode(name);
    if (resourceVersion != null) {
      versions.put(Watched.NODES, resourceVersion);
    }
    if (before != null && before.isGpuNode()) {
      announceNodeGone(before, requireNonNullElse(resourceVersion, before.resourceVersion()));
    }
  }

  /** Applies a change to an object that affects nodes, such as a ResourceSlice. */
  void updateNodes(Function<FleetAssembler, List<FleetAssembler.Change<Node>>> change) {
    change.apply(assembler).forEach(this::announceNode);
  }

  /** Applies a change of which the listeners are not notified, such as one to a namespace. */
  void update(Consumer<FleetAssembler> change) {
    changed = true;
    change.accept(assembler);
  }

  /** Acts on the Leases that have expired or come back. */
  void reviewLeases(Instant now) {
    if (assembler.expireLeases(now, this::announceNode)) {
      changed = true;
    }
  }

  /** Notes that a watch was lost, and that the changes of a new list will follow. */
  void relisting(Watched what, Instant lastCurrent) {
    if (listing.add(what)) {
      announce((listener, fleet) -> listener.relisting(what, lastCurrent));
    }
  }

  /** Notes the end of a list of pods or nodes. */
  void listed(Watched what, String resourceVersion) {
    changed = true;
    listing.remove(what);
    versions.put(what, resourceVersion);
    announce((listener, fleet) -> listener.listed(what, resourceVersion, fleet));
    // Listeners compare this snapshot with their own record, so it must hold no later change.
    publish();
  }

  /** Notes the end of the first list of any kind. */
  void informerListed(String kind, Instant now) {
    listedKinds.add(kind);
    changed = true;
    reviewLeases(now);
  }

  /**
   * Announces that every change to pods before {@code asOf} has been applied. This needs no new
   * snapshot, but it must not overtake notifications that are waiting for one.
   */
  void podsCurrent(Instant asOf) {
    podsCurrentAsOf = asOf;
    boolean nothingWaits = pending.isEmpty();
    announce((listener, fleet) -> listener.current(asOf, fleet));
    if (nothingWaits) {
      current().ifPresent(this::notifyListeners);
    }
  }

  /** Publishes a snapshot if anything has changed and the first lists are complete. */
  void publish() {
    boolean isFirst = current == null;
    if ((isFirst && !(enoughKinds.test(listedKinds) && listing.isEmpty())) || !changed) {
      return;
    }
    changed = false;
    Fleet snapshot = assembler.snapshot();
    current = snapshot;
    if (isFirst) {
      announce((listener, fleet) -> listener.current(podsCurrentAsOf, fleet));
      versions.forEach(
          (what, version) -> announce((listener, fleet) -> listener.listed(what, version, fleet)));
      announce(FleetListener::synced);
    }
    notifyListeners(snapshot);
    first.complete(snapshot);
  }

  private void notifyListeners(Fleet snapshot) {
    for (Notification notification : pending) {
      for (FleetListener listener : listeners) {
        FleetWriter.guarded(() -> notification.deliver(listener, snapshot));
      }
    }
    pending.clear();
  }

  /** Queues a notification. Changes before the first snapshot are simply part of that snapshot. */
  private void announce(Notification notification) {
    if (current != null) {
      pending.add(notification);
    }
  }

  private void putAndAnnounce(Pod pod) {
    assembler
        .putPod(pod)
        .ifPresent(
            change ->
                announce(
                    (listener, fleet) ->
                        listener.podChanged(change.before(), change.after(), fleet)));
    assembler.podWithoutGpus(pod.uid()).ifPresent(it -> announceWithoutGpus(it, false));
  }

  private void announceWithoutGpus(Pod pod, boolean deleted) {
    announce((listener, fleet) -> listener.podWithoutGpusChanged(pod, deleted, fleet));
  }

  /**
   * Listeners know only GPU nodes, so a node that gains or loses its GPUs comes or goes for them.
   */
  private void announceNode(FleetAssembler.Change<Node> change) {
    changed = true;
    Node before = change.before();
    Node after = change.after();
    Node gpuBefore = before != null && before.isGpuNode() ? before : null;
    if (after.isGpuNode()) {
      announce((listener, fleet) -> listener.nodeChanged(gpuBefore, after, fleet));
    } else if (gpuBefore != null) {
      announceNodeGone(gpuBefore, after.resourceVersion());
    }
  }

  private void announceNodeGone(Node node, String resourceVersion) {
    announce((listener, fleet) -> listener.nodeChanged(node.at(resourceVersion), null, fleet));
  }

  /** Returns the pod's last state, with the claims that were resolved while it existed. */
  private static Pod asDeleted(Pod known, @Nullable Pod last) {
    return last == null ? known : Claims.NONE.resolve(last, known.spec().claims());
  }
}
