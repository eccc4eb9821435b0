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
 * Queues what the watches show, and never makes the writer wait. When the queue is full, or the
 * journal cannot record, changes are dropped and later made good from the latest snapshot.
 */
public final class ChangeQueue implements FleetListener {
  private final InstantSource clock;
  private final int capacity;

  /** The last confirmation of a working watch is never older than this. */
  private final Duration late;

  private final Deque<WatchChange> queue = new ArrayDeque<>();
  private final Map<WatchedKind, Long> reached = new EnumMap<>(WatchedKind.class);
  private final Map<WatchedKind, Instant> relistingSince = new EnumMap<>(WatchedKind.class);
  private @Nullable Fleet fleet;
  private Instant asOf = Instant.EPOCH;
  private boolean dropping;

  /** {@code podWatch} is the length of each watch of pods. */
  public ChangeQueue(InstantSource clock, int capacity, Duration podWatch) {
    // A watch confirms the time at which it began, and the next confirmation is a watch away.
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
      // A Node that is still there without its GPUs has not been deleted.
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

  /** The next live changes, or one list alone. Empty when there are none. */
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

  /** Returns early when there is a change. */
  public synchronized void await(Duration limit) throws InterruptedException {
    long deadline = System.nanoTime() + limit.toNanos();
    while (queue.isEmpty() && System.nanoTime() - deadline < 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
  }

  synchronized int size() {
    return queue.size();
  }

  /** Whether all that was queued before an overflow has been taken. */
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

  /** Queues the latest snapshot in place of what was dropped. False while none is whole. */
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

  /** What a relist finds is taken from its snapshot, at its end. */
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
