package io.gpuusher.insight.simulate;

import io.gpuusher.core.defrag.ClusterDetails;
import io.gpuusher.core.defrag.Defragmenter;
import io.gpuusher.core.defrag.Plan;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetBuilder;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.Candidates;
import java.util.BitSet;
import java.util.List;
import java.util.Random;

/**
 * The cluster of one simulation run. This class does kube-scheduler's part, which is to find the
 * nodes with enough free resources, and lets the policy choose among them.
 */
final class SimulatedCluster {
  private static final int LARGE_POD_GPUS = 8;

  private final FleetBuilder builder = new FleetBuilder(Catalogue.BUILT_IN);
  private final Eligibility eligibility;
  private final Chooser chooser;
  private final double gpus;
  private long allocated;
  private int largePods;
  private int largePodsPlaced;
  private boolean defragments;
  private int moves;

  SimulatedCluster(Trace trace, Policy policy, long seed) {
    trace.nodes().forEach(builder::putNode);
    eligibility = new Eligibility(builder.snapshot());
    chooser = policy.chooser(eligibility, new Random(seed));
    gpus = trace.gpus();
  }

  /**
   * From now on, makes the moves of {@code usher defrag} for each pod of 8 GPUs that finds no node.
   */
  void defragment() {
    defragments = true;
  }

  int moves() {
    return moves;
  }

  void enqueue(TrackedPod pod) {
    builder.putPod(pod);
  }

  /** Tries once to place the pod. A pod that finds no node is not tried again. */
  void offer(TrackedPod pod) {
    Fleet fleet = builder.snapshot();
    BitSet allowed = eligibility.of(pod);
    var candidates = new Candidates(fleet, allowed.cardinality());
    Resources request = Resources.of(pod.pod().spec());
    for (int at = allowed.nextSetBit(0); at >= 0; at = allowed.nextSetBit(at + 1)) {
      if (fleet.nodes().get(at).free().holds(request)) {
        candidates.add(at);
      }
    }
    int chosen = chooser.choose(pod, candidates);
    long demand = pod.pod().demand().total();
    largePods += demand == LARGE_POD_GPUS ? 1 : 0;
    String node = chosen >= 0 ? candidates.name(chosen) : "";
    if (node.isEmpty() && defragments && demand == LARGE_POD_GPUS) {
      node = makeRoom(pod);
    }
    if (!node.isEmpty()) {
      bind(pod, node);
      allocated += demand;
      largePodsPlaced += demand == LARGE_POD_GPUS ? 1 : 0;
    }
  }

  /** Makes the moves of a plan for the pod, and returns the pod's node or an empty string. */
  private String makeRoom(TrackedPod pod) {
    builder.putPod(pod);
    Fleet fleet = builder.snapshot();
    builder.removePod(pod.uid());
    List<Plan> plans =
        new Defragmenter(fleet, NeedsResolver.DEFAULT, ClusterDetails.NONE)
            .plan(List.of(pod))
            .plans();
    if (plans.isEmpty()) {
      return "";
    }
    for (Plan.Move move : plans.get(0).moves()) {
      bind(fleet.pod(move.pod().uid()).orElseThrow(), move.to());
      moves++;
    }
    return plans.get(0).node();
  }

  /**
   * A trace has no owners. So that pods can move, each is taken to have a ReplicaSet of its own.
   */
  private void bind(TrackedPod tracked, String node) {
    Pod pod = tracked.pod();
    Pod.Owner owner =
        defragments ? new Pod.Owner("ReplicaSet", pod.name(), pod.uid()) : pod.owner();
    builder.putPod(
        new TrackedPod(
            pod.withOwner(owner).withSpec(pod.spec().withNodeName(node)), tracked.needs(), true));
  }

  void depart(TrackedPod pod) {
    if (builder.removePod(pod.uid()) != null) {
      allocated -= pod.pod().demand().total();
    }
  }

  double allocatedShare() {
    return allocated / gpus;
  }

  void resetPodCounts() {
    moves = 0;
    largePods = 0;
    largePodsPlaced = 0;
  }

  RunResult outcome(double allocatedShare) {
    return new RunResult(allocatedShare, largePods, largePodsPlaced);
  }
}
