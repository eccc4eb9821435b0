package io.gpuusher.cluster.watch;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.core.fleet.Claims;
import io.gpuusher.core.fleet.FleetListener.Watched;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.pod.Pod;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Applies what the informers see to the fleet. It belongs to the writer's thread. */
final class FleetState {
  private final FleetAssembler assembler;
  private final SnapshotPublisher publisher;
  private final Predicate<Set<String>> enoughKinds;
  private final Set<String> listedKinds = new HashSet<>();
  private boolean changed;

  /** The first snapshot waits until the kinds that have been listed meet {@code enoughKinds}. */
  FleetState(
      FleetAssembler assembler, SnapshotPublisher publisher, Predicate<Set<String>> enoughKinds) {
    this.assembler = assembler;
    this.publisher = publisher;
    this.enoughKinds = enoughKinds;
  }

  void putPod(Pod pod) {
    changed = true;
    publisher.reached(Watched.PODS, pod.resourceVersion());
    putAndAnnounce(pod);
  }

  private void putAndAnnounce(Pod pod) {
    assembler.putPod(pod).ifPresent(this::announcePod);
    assembler.podWithoutGpus(pod.uid()).ifPresent(it -> announceWithoutGpus(it, false));
  }

  private void announcePod(FleetAssembler.Change<TrackedPod> change) {
    publisher.add((listener, fleet) -> listener.podChanged(change.before(), change.after(), fleet));
  }

  private void announceWithoutGpus(Pod pod, boolean deleted) {
    publisher.add((listener, fleet) -> listener.podWithoutGpusChanged(pod, deleted, fleet));
  }

  void changeClaims(String key, UnaryOperator<Claims> change) {
    changed = true;
    assembler.changeClaims(key, change, this::putAndAnnounce);
  }

  /** For objects that are part of a node. */
  void updateNodes(Function<FleetAssembler, List<FleetAssembler.Change<Node>>> change) {
    change.apply(assembler).forEach(this::announce);
  }

  /** {@code last} is null when the deletion was missed. */
  void removePod(String uid, @Nullable Pod last) {
    changed = true;
    assembler.podWithoutGpus(uid).ifPresent(it -> announceWithoutGpus(asDeleted(it, last), true));
    TrackedPod known = assembler.removePod(uid);
    if (last != null) {
      publisher.reached(Watched.PODS, last.resourceVersion());
    }
    if (known != null) {
      var gone = new TrackedPod(asDeleted(known.pod(), last), known.needs(), known.mutated());
      publisher.add((listener, fleet) -> listener.podDeleted(gone, last == null, fleet));
    }
  }

  /** The pod's last state, with the claims that were found while it existed. */
  private static Pod asDeleted(Pod known, @Nullable Pod last) {
    return last == null ? known : Claims.NONE.resolve(last, known.spec().claims());
  }

  void putNode(NodeObject object) {
    publisher.reached(Watched.NODES, object.resourceVersion());
    announce(assembler.putNode(object));
  }

  private void announce(FleetAssembler.Change<Node> change) {
    changed = true;
    Node before = change.before();
    Node after = change.after();
    Node gpuBefore = before != null && before.isGpuNode() ? before : null;
    if (after.isGpuNode()) {
      publisher.add((listener, fleet) -> listener.nodeChanged(gpuBefore, after, fleet));
    } else {
      announceGone(gpuBefore, after.resourceVersion());
    }
  }

  /** {@code resourceVersion} is null when the deletion was missed. */
  void removeNode(String name, @Nullable String resourceVersion) {
    changed = true;
    Node before = assembler.removeNode(name);
    if (resourceVersion != null) {
      publisher.reached(Watched.NODES, resourceVersion);
    }
    if (before != null && before.isGpuNode()) {
      announceGone(before, requireNonNullElse(resourceVersion, before.resourceVersion()));
    }
  }

  private void announceGone(@Nullable Node node, String resourceVersion) {
    if (node != null) {
      publisher.add(
          (listener, fleet) -> listener.nodeChanged(node.at(resourceVersion), null, fleet));
    }
  }

  /** For objects that are not passed to the listeners. */
  void update(Consumer<FleetAssembler> change) {
    changed = true;
    change.accept(assembler);
  }

  SnapshotPublisher publisher() {
    return publisher;
  }

  /** Acts on the Leases that have expired or come back. */
  void reviewLeases(Instant now) {
    if (assembler.expireLeases(now, this::announce)) {
      changed = true;
    }
  }

  void listed(Watched what, String resourceVersion) {
    changed = true;
    publisher.listed(what, resourceVersion);
    // Listeners compare this snapshot with their own record, so it must hold nothing later.
    publish();
  }

  void informerListed(String kind, Instant now) {
    listedKinds.add(kind);
    changed = true;
    reviewLeases(now);
  }

  void publish() {
    boolean complete =
        publisher.isSynced() || (enoughKinds.test(listedKinds) && !publisher.isListing());
    if (changed && complete) {
      changed = false;
      publisher.publish(assembler.snapshot());
    }
  }
}
