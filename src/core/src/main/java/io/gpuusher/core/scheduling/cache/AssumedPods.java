package io.gpuusher.core.scheduling.cache;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.filter.SharedMemory;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pods in flight: those that filter has passed or Usher has nominated, until the watch shows
 * them bound, gone or failed. The scheduler binds in the background and never tells an extender
 * which node it chose, so the next pod's call usually comes before the binding is seen.
 *
 * <p>A pod is <em>assumed</em> on every node that passed, which is the worst case and protects
 * promises. It is <em>expected</em> on the one node that it will probably get, which is a guess
 * that serves packing, nominations and the memory of shared cards.
 */
public final class AssumedPods {
  /** Orders resource versions, taking them as decimal numbers. */
  public static final Comparator<String> VERSION_ORDER =
      Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

  /**
   * The longest that a pod stays in flight. kube-scheduler waits ten minutes for a pod's volumes
   * before it gives the node up.
   */
  private static final Duration BINDING_LIMIT = Duration.ofMinutes(11);

  /** A pod that the watch has not shown within this time was created and deleted unseen. */
  private static final Duration WATCH_LIMIT = Duration.ofSeconds(10);

  /**
   * How long a pod waits for the binding of the previous replica of its workload. A slower binding
   * is waiting for a volume.
   */
  private static final Duration REPLICA_LIMIT = Duration.ofSeconds(2);

  /**
   * The watch may take this long to show the failure of the pod's previous scheduling attempt,
   * which must not be mistaken for a failure of the current one.
   */
  private static final Duration WATCH_LAG = Duration.ofSeconds(2);

  private final RelatedPods related;
  private final Map<String, AssumedPod> entries = new HashMap<>();

  private static final class AssumedPod {
    final PodInfo request;
    final long sinceMillis;
    NodeInfo[] nodeInfos = {};
    BitSet uneven = new BitSet();
    @Nullable NodeInfo promised;
    @Nullable NodeInfo expectedNode;

    /** Whether the pod's own preferences cannot send it elsewhere than to the expected node. */
    boolean predictable;

    long sharedMiB;
    boolean seen;
    PodStatus.@Nullable Scheduled lastCondition;

    AssumedPod(PodInfo request, long sinceMillis) {
      this.request = request;
      this.sinceMillis = sinceMillis;
      this.lastCondition = request.pod().status().scheduled();
    }

    /**
     * Returns whether the scheduler has reported a new failure for the pod, and so has given up its
     * node. The scheduler calls the extender again only if its own filters pass, so this may be the
     * only sign.
     */
    boolean hasFailed(Pod watched, long now) {
      PodStatus.Scheduled condition = watched.status().scheduled();
      if (condition == null
          || condition.equals(lastCondition)
          || VERSION_ORDER.compare(watched.resourceVersion(), request.pod().resourceVersion())
              < 0) {
        return false;
      }
      lastCondition = condition;
      // After an error the scheduler backs off, so an error is never left over from an earlier
      // attempt. Unschedulable may be.
      return !watched.status().unschedulable() || now - sinceMillis > WATCH_LAG.toMillis();
    }

    boolean isUnpredictable() {
      return expectedNode == null || !predictable;
    }

    void count(int gpus) {
      for (int at = uneven.nextSetBit(0); at >= 0; at = uneven.nextSetBit(at + 1)) {
        nodeInfos[at].assumedGpus += gpus;
      }
    }
  }

  public AssumedPods(RelatedPods related) {
    this.related = related;
  }

  public int size() {
    return entries.size();
  }

  public boolean has(String uid) {
    return entries.containsKey(uid);
  }

  public boolean isExpected(String uid) {
    AssumedPod entry = entries.get(uid);
    return entry != null && entry.expectedNode != null;
  }

  /**
   * Returns the total requests of the pods in flight whose node Usher cannot predict, because their
   * own preferences or the scheduler's scores decide.
   */
  public Resources unpredictable() {
    return entries.values().stream()
        .filter(AssumedPod::isUnpredictable)
        .map(it -> it.request.amounts())
        .reduce(Resources.NONE, Resources::plus);
  }

  /** Returns whether such a pod is in flight to a node that Usher cannot predict. */
  public boolean anyUnpredictable(Predicate<Pod> which) {
    return entries.values().stream()
        .anyMatch(it -> it.isUnpredictable() && which.test(it.request.pod()));
  }

  /**
   * Returns the nodes on which a pod is expected although the scheduler may have chosen another.
   */
  public Stream<NodeInfo> guessedNodes() {
    return entries.values().stream()
        .filter(AssumedPod::isUnpredictable)
        .flatMap(it -> Stream.ofNullable(it.expectedNode));
  }

  /** Returns whether another replica has just passed filter, and its node is not known yet. */
  public boolean hasNewReplicaOf(TrackedPod pod, long now) {
    String set = RelatedPods.replicaSetOf(pod);
    return set != null
        && entries.values().stream()
            .anyMatch(
                it ->
                    it.nodeInfos.length > 0
                        && !it.predictable
                        && now - it.sinceMillis < REPLICA_LIMIT.toMillis()
                        && set.equals(RelatedPods.replicaSetOf(it.request.tracked())));
  }

  /**
   * Records that the pod will be bound to one of the nodes that passed filter.
   *
   * @param uneven the indexes in {@code nodeInfos} of the passed nodes whose GPUs are not all on
   *     NVLink. Only there can this pod's GPUs break another pod's promise.
   * @param promised the single passed node, which is to be reserved, if the pod's own promise
   *     depends on which GPUs are free there
   */
  public void assume(
      PodInfo request, long now, NodeInfo[] nodeInfos, BitSet uneven, @Nullable NodeInfo promised) {
    forget(request.uid());
    var entry = new AssumedPod(request, now);
    entry.nodeInfos = nodeInfos;
    entry.uneven = uneven;
    entry.promised = promised;
    entry.count(request.gpus());
    if (promised != null) {
      promised.promises++;
    }
    entries.put(request.uid(), entry);
  }

  /**
   * Expects the pod on the node that ranks best, although its own preferences may choose another.
   */
  public void expect(PodInfo request, NodeInfo nodeInfo, long now) {
    expect(request, nodeInfo, now, !request.hasPreferences());
  }

  /** Expects the pod on the only node that the scheduler will consider, so that no score counts. */
  public void expectUnscored(PodInfo request, NodeInfo nodeInfo, long now) {
    expect(request, nodeInfo, now, true);
  }

  public void forEachExpected(BiConsumer<Pod, NodeInfo> action) {
    for (AssumedPod entry : entries.values()) {
      if (entry.expectedNode != null) {
        action.accept(entry.request.pod(), entry.expectedNode);
      }
    }
  }

  private void expect(PodInfo request, NodeInfo nodeInfo, long now, boolean predictable) {
    unexpect(request.uid());
    AssumedPod entry = entries.computeIfAbsent(request.uid(), uid -> new AssumedPod(request, now));
    entry.expectedNode = nodeInfo;
    entry.predictable = predictable;
    entry.sharedMiB = SharedMemory.takenMiB(request.tracked(), nodeInfo.state.node().facts());
    nodeInfo.expectedSharedMiB += entry.sharedMiB;
    nodeInfo.expectedPods.add(entry.request.pod());
    nodeInfo.expect(nodeInfo.expected.plus(entry.request.amounts()));
    related.countExpected(entry.request, predictable, nodeInfo, 1);
  }

  public void unexpect(String uid) {
    AssumedPod entry = entries.get(uid);
    if (entry != null && entry.expectedNode != null) {
      entry.expectedNode.expect(entry.expectedNode.expected.minus(entry.request.amounts()));
      related.countExpected(entry.request, entry.predictable, entry.expectedNode, -1);
      entry.expectedNode.expectedSharedMiB -= entry.sharedMiB;
      entry.expectedNode.expectedPods.remove(entry.request.pod());
      entry.expectedNode = null;
    }
  }

  public void forget(String uid) {
    unexpect(uid);
    AssumedPod entry = entries.remove(uid);
    if (entry != null) {
      entry.count(-entry.request.gpus());
      if (entry.promised != null) {
        entry.promised.promises--;
      }
    }
  }

  /**
   * Forgets the pods that the snapshot shows bound, gone or failed, and those that have been in
   * flight for too long.
   */
  public void update(Fleet fleet, long now) {
    List<String> settled = new ArrayList<>();
    entries.forEach(
        (uid, entry) -> {
          Optional<TrackedPod> watched = fleet.pod(uid);
          entry.seen |= watched.isPresent();
          Duration limit = entry.seen ? BINDING_LIMIT : WATCH_LIMIT;
          if (!watched
                  .map(it -> it.pod().isWaiting() && !entry.hasFailed(it.pod(), now))
                  .orElse(!entry.seen)
              || now - entry.sinceMillis > limit.toMillis()) {
            settled.add(uid);
          }
        });
    settled.forEach(this::forget);
  }
}
