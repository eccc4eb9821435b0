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
import org.jspecify.annotations.Nullable;

/**
 * The pods that filter has passed or that we have nominated, until the watch shows them bound or
 * gone. The scheduler binds in the background, and never says which node won.
 */
public final class AssumedPods {
  /** Orders pods by when they were last written. A resource version is a decimal number. */
  public static final Comparator<Pod> BY_VERSION =
      Comparator.comparingInt((Pod pod) -> pod.resourceVersion().length())
          .thenComparing(Pod::resourceVersion);

  /** kube-scheduler waits ten minutes for a pod's volumes before it gives the node up. */
  private static final Duration BINDING_LIMIT = Duration.ofMinutes(11);

  /** A pod that the watch has not shown by then has come and gone. */
  private static final Duration WATCH_LIMIT = Duration.ofSeconds(10);

  /** A binding that takes longer waits for a volume, and the other replicas do not wait with it. */
  private static final Duration REPLICA_LIMIT = Duration.ofSeconds(2);

  /** The watch may take this long to show the failure of the attempt before the current one. */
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
    long sharedMiB;
    boolean seen;
    PodStatus.@Nullable Scheduled lastCondition;

    AssumedPod(PodInfo request, long sinceMillis) {
      this.request = request;
      this.sinceMillis = sinceMillis;
      this.lastCondition = request.pod().status().scheduled();
    }

    /**
     * Whether the scheduler has reported a new failure for the pod, and so has given up its node.
     * It calls filter again only if its own filters pass, so this may be the only sign.
     */
    boolean hasFailed(Pod watched, long now) {
      PodStatus.Scheduled condition = watched.status().scheduled();
      if (condition == null
          || condition.equals(lastCondition)
          || BY_VERSION.compare(watched, request.pod()) < 0) {
        return false;
      }
      lastCondition = condition;
      // After an error the scheduler backs off, so that condition is never from an earlier attempt.
      return !watched.status().unschedulable() || now - sinceMillis > WATCH_LAG.toMillis();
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
   * The requests of the pods whose node their own preferences, or the scheduler's scores, decide.
   */
  public Resources unpredictable() {
    return entries.values().stream()
        .filter(it -> it.expectedNode == null || it.request.hasPreferences())
        .map(it -> it.request.amounts())
        .reduce(Resources.NONE, Resources::plus);
  }

  public boolean hasNewReplicaOf(TrackedPod pod, long now) {
    String set = RelatedPods.replicaSetOf(pod);
    return set != null
        && entries.values().stream()
            .anyMatch(
                it ->
                    now - it.sinceMillis < REPLICA_LIMIT.toMillis()
                        && set.equals(RelatedPods.replicaSetOf(it.request.tracked())));
  }

  /**
   * Expects the pod on one of the nodes that passed the filter.
   *
   * @param uneven the places in {@code nodeInfos} of the nodes passed where it matters to a promise
   *     which GPUs the pod takes
   * @param promised the one node passed, if the pod's own promise depends on what is free there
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

  public void expect(PodInfo request, NodeInfo nodeInfo, long now) {
    unexpect(request.uid());
    AssumedPod entry = entries.computeIfAbsent(request.uid(), uid -> new AssumedPod(request, now));
    entry.expectedNode = nodeInfo;
    entry.sharedMiB = SharedMemory.takenMiB(request.tracked(), nodeInfo.state.node().facts());
    nodeInfo.expectedSharedMiB += entry.sharedMiB;
    nodeInfo.expectedPods.add(entry.request.pod());
    nodeInfo.expect(nodeInfo.expected.plus(entry.request.amounts()));
    related.countExpected(entry.request, nodeInfo, 1);
  }

  public void unexpect(String uid) {
    AssumedPod entry = entries.get(uid);
    if (entry != null && entry.expectedNode != null) {
      entry.expectedNode.expect(entry.expectedNode.expected.minus(entry.request.amounts()));
      related.countExpected(entry.request, entry.expectedNode, -1);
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

  /** Forgets the pods that the snapshot shows bound, gone or failed. */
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
