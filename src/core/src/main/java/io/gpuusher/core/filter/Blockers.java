package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;

/**
 * Says who is in the way of a pod that waits for room: the nodes that are nearest to taking it, and
 * the pods that would have to leave them. The pod's Event, explain, doctor and the console show it.
 *
 * @param nearest the nodes that the fewest pods keep from taking the pod, nearest first. The list
 *     is empty if the pod does not wait for room.
 * @param freeGpus the free GPUs of all nodes that could take the pod if they were empty
 * @param nodesWithFreeGpus the number of nodes over which those GPUs are spread
 */
public record Blockers(List<NearNode> nearest, long freeGpus, int nodesWithFreeGpus) {
  public static final Blockers NONE = new Blockers(List.of(), 0, 0);

  /** The advice for a pod whose GPUs {@link #areScatteredFor are scattered}. */
  public static final String FIX =
      "an administrator can run usher defrag, which looks for pods to move";

  private static final int NEAREST = 3;
  private static final int NAMES_A_LINE = 4;
  private static final Comparator<NearNode> NEAREST_FIRST =
      Comparator.<NearNode>comparingInt(it -> it.holders().size())
          .thenComparingLong(NearNode::heldGpus);

  /**
   * A node that would take the waiting pod once its {@code holders} have left.
   *
   * @param freeGpus how many GPUs the node has free now
   */
  public record NearNode(String node, long freeGpus, List<Holder> holders) {
    long heldGpus() {
      return holders.stream().mapToLong(Holder::gpus).sum();
    }
  }

  /**
   * A pod that holds room which the waiting pod needs.
   *
   * @param name {@code namespace/name}; empty if the reader may not see the pod's namespace
   */
  public record Holder(String name, long gpus) {}

  /** Finds the blockers of a pod. A pod that is bound, lacks a volume or fits now has none. */
  public static Blockers of(TrackedPod tracked, Fleet fleet, NodeFilter filter) {
    if (!tracked.pod().isWaiting() || tracked.pod().status().lacksVolume()) {
      return NONE;
    }
    PodInfo pod = PodInfo.of(fleet, tracked);
    List<NearNode> near = new ArrayList<>();
    long freeGpus = 0;
    int nodesWithFreeGpus = 0;
    for (NodeState state : fleet.nodes()) {
      if (state.node().cordoned() || !filter.fitsWhenEmpty(pod, state, fleet)) {
        continue;
      }
      if (hasRoom(pod, state, fleet, filter)) {
        return NONE;
      }
      long free = Math.max(0, state.free().gpus(pod.resource()));
      freeGpus += free;
      nodesWithFreeGpus += free > 0 ? 1 : 0;
      List<Holder> holders =
          holders(
              pod,
              state,
              near.size() < NEAREST ? Integer.MAX_VALUE : near.get(NEAREST - 1).holders().size(),
              fleet,
              filter);
      if (!holders.isEmpty()) {
        near.add(new NearNode(state.name(), free, holders));
        near = new ArrayList<>(near.stream().sorted(NEAREST_FIRST).limit(NEAREST).toList());
      }
    }

    return new Blockers(List.copyOf(near), freeGpus, nodesWithFreeGpus);
  }

  /**
   * Takes GPU pods off the node until the waiting pod fits, each time the smallest that frees the
   * missing GPUs, or else the largest. The result is empty if that takes more than {@code most}
   * pods, or if pods without GPUs are in the way too.
   */
  private static List<Holder> holders(
      PodInfo pod, NodeState state, int most, Fleet fleet, NodeFilter filter) {
    List<Holder> holders = new ArrayList<>();
    NodeState left = state;
    while (!left.pods().isEmpty() && holders.size() < most) {
      long missing = pod.amounts().gpus(pod.resource()) - left.free().gpus(pod.resource());
      Pod next = Collections.min(left.pods(), byUseIn(missing, pod.resource())).pod();
      holders.add(new Holder(next.key(), next.demand().total()));
      left = Occupancy.without(left, List.of(next.uid()));
      if (hasRoom(pod, left, fleet, filter)) {
        return List.copyOf(holders);
      }
    }
    return List.of();
  }

  private static Comparator<TrackedPod> byUseIn(long missing, String resource) {
    ToLongFunction<TrackedPod> surplus = it -> it.pod().demand().of(resource) - missing;
    return Comparator.<TrackedPod, Boolean>comparing(it -> surplus.applyAsLong(it) < 0)
        .thenComparingLong(it -> missing > 0 ? Math.abs(surplus.applyAsLong(it)) : 0)
        .thenComparingLong(it -> -it.pod().spec().cpuMilli())
        .thenComparing(it -> it.pod().name());
  }

  /** Returns whether the pod fits the node now, whatever the scheduler's last message said. */
  public static boolean hasRoom(PodInfo pod, NodeState state, Fleet fleet, NodeFilter filter) {
    // A pod that already holds its DRA devices needs no free ones, so only the filter can tell.
    return (state.free().holds(pod.amounts()) || !pod.pod().spec().claims().isEmpty())
        && filter.check(pod, state, fleet).reasons().stream()
            .noneMatch(
                it ->
                    it.effect().compareTo(Effect.WAITS) >= 0
                        && !it.code().equals(ReasonCode.SCHEDULER_WAITS));
  }

  public boolean isEmpty() {
    return nearest.isEmpty();
  }

  /** Returns whether enough GPUs are free for the pod, though on no single node. */
  public boolean areScatteredFor(Pod pod) {
    return nodesWithFreeGpus > 1
        && freeGpus >= pod.demand().total()
        && nearest.stream().anyMatch(it -> it.freeGpus() < pod.demand().total());
  }

  /** Returns a copy without the names of the pods of any other namespace. */
  public Blockers visibleTo(String namespace) {
    UnaryOperator<Holder> hide =
        it -> it.name().startsWith(namespace + "/") ? it : new Holder("", it.gpus());
    return new Blockers(
        nearest.stream()
            .map(
                it ->
                    new NearNode(
                        it.node(), it.freeGpus(), it.holders().stream().map(hide).toList()))
            .toList(),
        freeGpus,
        nodesWithFreeGpus);
  }

  /** Returns one clause for each of the nearest nodes, with the names of its holders. */
  public List<String> lines() {
    return nearest.stream().map(Blockers::line).toList();
  }

  private static String line(NearNode near) {
    List<String> named =
        near.holders().stream()
            .filter(it -> !it.name().isEmpty())
            .map(it -> it.name() + " (" + Phrases.count(it.gpus(), "GPU") + ")")
            .toList();
    List<String> parts = new ArrayList<>();
    if (!named.isEmpty()) {
      parts.add(Phrases.some(named, NAMES_A_LINE));
    }
    int hidden = near.holders().size() - named.size();
    if (hidden > 0) {
      parts.add(
          Phrases.count(hidden, "pod")
              + (hidden == 1 ? " of another namespace" : " of other namespaces"));
    }
    return Text.plain(
        "%s has %s free, and would have room without %s"
            .formatted(
                near.node(), Phrases.count(near.freeGpus(), "GPU"), String.join(" and ", parts)),
        800);
  }

  /**
   * Returns a sentence without a final full stop that names no pod and no node, for the pod's
   * Event. The blockers must not be empty.
   */
  public String counts() {
    NearNode near = nearest.get(0);
    return "the nodes that could run the pod have %s free, and the nearest would have room without %s (%s)"
        .formatted(
            Phrases.count(freeGpus, "GPU"),
            Phrases.count(near.holders().size(), "pod"),
            Phrases.count(near.heldGpus(), "GPU"));
  }
}
