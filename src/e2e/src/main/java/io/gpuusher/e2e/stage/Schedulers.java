package io.gpuusher.e2e.stage;

/** The KubeSchedulerConfigurations with which tests and benchmarks start a scheduler. */
public final class Schedulers {
  private static final String CLIENT =
      "clientConnection: {qps: 2000, burst: 2000}\npercentageOfNodesToScore: 100\n";

  private Schedulers() {}

  /** Returns a configuration with the stock plugins and no extender. */
  public static String stock(String name) {
    return CLIENT + "profiles: [{schedulerName: " + name + "}]\n";
  }

  /**
   * Returns a configuration like that of the chart's scheduler: the extender's scores pack the
   * pods, and a pod's own preferences outweigh those scores.
   */
  public static String withExtender(String name, String extenderUrl, boolean nodeCacheCapable) {
    return CLIENT
        + """
        profiles:
          - schedulerName: %s
            plugins:
              score:
                disabled: [{name: NodeResourcesFit}, {name: NodeResourcesBalancedAllocation}, {name: ImageLocality}]
                enabled:
                  - {name: NodeAffinity, weight: 100}
                  - {name: InterPodAffinity, weight: 100}
                  - {name: PodTopologySpread, weight: 100}
            pluginConfig:
              - {name: PodTopologySpread, args: {defaultingType: List}}
              - {name: DefaultPreemption, args: {minCandidateNodesPercentage: 100}}
        extenders:
          - urlPrefix: %s
            filterVerb: filter
            prioritizeVerb: prioritize
            preemptVerb: preempt
            weight: 1
            nodeCacheCapable: %s
            ignorable: false
            httpTimeout: 5s
        """
            .formatted(name, extenderUrl, nodeCacheCapable);
  }
}
