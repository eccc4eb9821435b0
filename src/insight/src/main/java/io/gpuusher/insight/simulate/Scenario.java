package io.gpuusher.insight.simulate;

import io.gpuusher.core.fleet.TrackedPod;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * The patterns in which pods arrive and leave in a simulation. For a given seed, every policy gets
 * the same sequence of pods.
 */
public enum Scenario {
  /** Pods arrive until together they request all of the GPUs, and no pod leaves. */
  FILL {
    @Override
    public RunResult run(Trace trace, Policy policy, long seed) {
      var cluster = new SimulatedCluster(trace, policy, seed);
      PodArrivals.filling(trace, seed).forEach(cluster::offer);
      return cluster.outcome(cluster.allocatedShare());
    }
  },

  /**
   * The same pods as in {@link #FILL}, but all are pending from the start, so that Usher can see
   * the whole queue.
   */
  BURST {
    @Override
    public RunResult run(Trace trace, Policy policy, long seed) {
      var cluster = new SimulatedCluster(trace, policy, seed);
      List<TrackedPod> pods = PodArrivals.filling(trace, seed);
      pods.forEach(cluster::enqueue);
      pods.forEach(cluster::offer);
      return cluster.outcome(cluster.allocatedShare());
    }
  },

  /**
   * Pods keep arriving, and random pods leave to hold the demand at 95% of the GPUs. Pods that were
   * refused count as demand too, so the load is the same under every policy.
   */
  CHURN {
    @Override
    public RunResult run(Trace trace, Policy policy, long seed) {
      return churn(trace, new SimulatedCluster(trace, policy, seed), seed);
    }
  };

  private static final int MEASURED_ARRIVALS = 7_000;
  private static final double LOAD = 0.95;

  public abstract RunResult run(Trace trace, Policy policy, long seed);

  static RunResult churn(Trace trace, SimulatedCluster cluster, long seed) {
    var random = new Random(seed);
    var arrivals = new PodArrivals(trace, random);
    List<TrackedPod> present = new ArrayList<>();
    long gpus = trace.gpus();
    long warmUp = Math.max(MEASURED_ARRIVALS, gpus);
    long demand = 0;
    double shares = 0;
    for (long arrival = -warmUp; arrival < MEASURED_ARRIVALS; arrival++) {
      TrackedPod pod = arrivals.next();
      demand += pod.pod().demand().total();
      while (demand > LOAD * gpus && !present.isEmpty()) {
        Collections.swap(present, random.nextInt(present.size()), present.size() - 1);
        TrackedPod leaver = present.remove(present.size() - 1);
        demand -= leaver.pod().demand().total();
        cluster.depart(leaver);
      }
      if (arrival == 0) {
        cluster.resetPodCounts();
      }
      present.add(pod);
      cluster.offer(pod);
      shares += arrival < 0 ? 0 : cluster.allocatedShare();
    }
    return cluster.outcome(shares / MEASURED_ARRIVALS);
  }
}
