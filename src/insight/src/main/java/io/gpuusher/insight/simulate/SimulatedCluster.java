package io.gpuusher.insight.simulate;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetBuilder;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.scheduling.Candidates;
import java.util.BitSet;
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

  SimulatedCluster(Trace trace, Policy policy, long seed) {
    trace.nodes().forEach(builder::putNode);
    eligibility = new Eligibility(builder.snapshot());
    chooser = policy.chooser(eligibility, new Random(seed));
    gpus = trace.gpus();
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
    if (chosen >= 0) {
      PodSpec bound = pod.pod().spec().withNodeName(candidates.name(chosen));
      builder.putPod(new TrackedPod(pod.pod().withSpec(bound), pod.needs(), true));
      allocated += demand;
      largePodsPlaced += demand == LARGE_POD_GPUS ? 1 : 0;
    }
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
    largePods = 0;
    largePodsPlaced = 0;
  }

  RunResult outcome(double allocatedShare) {
    return new RunResult(allocatedShare, largePods, largePodsPlaced);
  }
}
