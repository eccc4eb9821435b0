package io.gpuusher.events.journal;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetListener;
import io.gpuusher.core.fleet.FleetListener.Watched;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.outbox.WatchedKind;
import io.gpuusher.events.transition.WatchChange;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Hands changes from the watch's writer thread to the {@link Journal}'s thread, without ever making
 * the writer wait.
 *
 * <p>When the queue is full or the journal cannot record, changes are dropped. Later the queue
 * offers the latest fleet snapshot as a list, from which the journal reconstructs what it missed
 * and records a gap.
 */
public final class ChangeQueue implements FleetListener {
  private final InstantSource clock;
  private final int capacity;

  /**
   * A healthy pod watch confirms that it is current at least this often. A change that arrives
   * after a longer silence may be old.
   */
  private final Duration late;

  private final Deque<WatchChange> queue = new ArrayDeque<>();
  private final Map<WatchedKind, Long> reached = new EnumMap<>(WatchedKind.class);
  private final Map<WatchedKind, Instant> relistingSince = new EnumMap<>(WatchedKind.class);
  private @Nullable Fleet fleet;
  private Instant asOf = Instant.EPOCH;
  private boolean dropping;

  /** Creates an empty queue. {@code podWatch} is how long each watch request for pods lasts. */
  public ChangeQueue(InstantSource clock, int capacity, Duration podWatch) {
    // A watch that ends on time confirms only the moment at which it began. That confirmation is
    // one watch old when it arrives, and two watches old when the next one does.
    this.late = podWatch.multipliedBy(2).plusSeconds(3);
    this.clock = clock;
    this.capacity = capacity;
  }

  @Override
  public synchronized void relisting(Watched what, Instant lastHeard) {
    relistingSince.putIfAbsent(kindOf(what), lastHeard);
  }

  @Override
  public synchronized void listed(Watched what, String resourceVersion, Fleet latest) {
    WatchedKind kind = kindOf(what);
    reached.put(kind, WatchChange.position(resourceVersion));
    Instant since = relistingSince.remove(kind);
    if (since != null) {
      fleet = latest;
      GapCause cause =
          kind == WatchedKind.PODS ? GapCause.WATCH_EXPIRED : GapCause.NODE_WATCH_EXPIRED;
      add(list(kind, cause, since));
    }
  }

  @Override
  public synchronized void current(Instant time, Fleet latest) {
    asOf = time;
    if (fleet != null && relistingSince.isEmpty()) {
      fleet = latest;
      add(new WatchChange.Current(time));
    }
  }

  @Override
  public synchronized void synced(Fleet latest) {
    fleet = latest;
    addLists(null, Instant.EPOCH);
  }

  @Override
  public void podChanged(@Nullable TrackedPod before, TrackedPod after, Fleet latest) {
    pod(after, false, latest);
  }

  @Override
  public void podDeleted(TrackedPod last, boolean finalStateUnknown, Fleet latest) {
    pod(last, true, latest);
  }

  @Override
  public void podWithoutGpusChanged(Pod pod, boolean deleted, Fleet latest) {
    pod(WatchChange.withoutGpus(pod), deleted, latest);
  }

  @Override
  public synchronized void nodeChanged(@Nullable Node before, @Nullable Node after, Fleet latest) {
    Node node = requireNonNull(after != null ? after : before);
    long position = WatchChange.position(node.resourceVersion());
    if (isLive(WatchedKind.NODES, position, latest)) {
      Optional<NodeState> state = latest.node(node.name());
      // The fleet reports a node that lost its GPUs as removed. If the Node object still exists,
      // pass it on, because its event differs from that of a deletion.
      Node current =
          after != null
              ? after
              : state
                  .map(NodeState::node)
                  .filter(left -> !left.isGpuNode() && left.uid().equals(node.uid()))
                  .orElse(null);
      List<TrackedPod> pods = state.map(NodeState::pods).orElse(List.of());
      add(new WatchChange.NodeSeen(node.name(), position, current, pods, clock.instant()));
    }
  }

  /**
   * Removes and returns the next changes. A list is always returned alone, since the journal
   * processes it over several steps.
   */
  synchronized List<WatchChange> take(int limit) {
    List<WatchChange> taken = new ArrayList<>();
    while (taken.size() < limit && !queue.isEmpty()) {
      if (queue.getFirst() instanceof WatchChange.Listed) {
        return taken.isEmpty() ? List.of(queue.removeFirst()) : taken;
      }
      taken.add(queue.removeFirst());
    }
    return taken;
  }

  /** Waits until there is a change, or until the limit has passed. */
  public synchronized void await(Duration limit) throws InterruptedException {
    long deadline = System.nanoTime() + limit.toNanos();
    while (queue.isEmpty() && System.nanoTime() - deadline < 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
  }

  synchronized int size() {
    return queue.size();
  }

  /** Returns whether changes are being dropped and everything queued before that has been taken. */
  synchronized boolean hasOverflowed() {
    return dropping && queue.isEmpty();
  }

  synchronized Fleet latest() {
    return requireNonNull(fleet);
  }

  synchronized void suspend() {
    dropping = true;
    queue.clear();
  }

  /**
   * Queues the latest snapshot in place of the dropped changes, and accepts changes again. Returns
   * false while there is no complete snapshot, as during a relist.
   */
  synchronized boolean resume(GapCause cause, Instant unwatchedSince) {
    if (fleet == null || !relistingSince.isEmpty()) {
      return false;
    }
    dropping = false;
    addLists(cause, unwatchedSince);
    return true;
  }

  private synchronized void pod(TrackedPod tracked, boolean deleted, Fleet latest) {
    Pod pod = tracked.pod();
    if (isLive(WatchedKind.PODS, WatchChange.position(pod.resourceVersion()), latest)) {
      NodeState node = latest.node(pod.spec().nodeName()).orElse(null);
      Instant now = clock.instant();
      add(
          new WatchChange.PodSeen(
              tracked, deleted, node, now, now.isAfter(asOf.plus(late)) ? asOf : null));
    }
  }

  /**
   * Notes the latest snapshot and version, and returns whether the change should be queued. Changes
   * during a relist are not, because the whole list is compared at its end.
   */
  private boolean isLive(WatchedKind kind, long position, Fleet latest) {
    fleet = latest;
    reached.merge(kind, position, Math::max);
    return !relistingSince.containsKey(kind);
  }

  private void addLists(@Nullable GapCause cause, Instant unwatchedSince) {
    add(list(WatchedKind.PODS, cause, unwatchedSince));
    add(list(WatchedKind.NODES, null, unwatchedSince));
  }

  private WatchChange list(WatchedKind kind, @Nullable GapCause cause, Instant unwatchedSince) {
    long position = reached.getOrDefault(kind, 0L);
    return new WatchChange.Listed(
        kind, position, latest(), cause, unwatchedSince, asOf, clock.instant());
  }

  private void add(WatchChange change) {
    dropping |= queue.size() >= capacity;
    if (!dropping) {
      queue.addLast(change);
      notifyAll();
    }
  }

  private static WatchedKind kindOf(Watched what) {
    return what == Watched.PODS ? WatchedKind.PODS : WatchedKind.NODES;
  }
}
