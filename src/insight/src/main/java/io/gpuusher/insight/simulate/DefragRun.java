package io.gpuusher.insight.simulate;

/**
 * A run of {@link Scenario#CHURN} in which {@code usher defrag} makes room for each pod of eight
 * GPUs that finds no node. {@code ./usher bench defrag} compares it with the plain run of the same
 * seed.
 *
 * @param moves the pods that were moved while the arrivals were measured
 */
public record DefragRun(RunResult outcome, int moves) {
  public static DefragRun of(Trace trace, Policy policy, long seed) {
    var cluster = new SimulatedCluster(trace, policy, seed);
    cluster.defragment();
    RunResult outcome = Scenario.churn(trace, cluster, seed);
    return new DefragRun(outcome, cluster.moves());
  }
}
