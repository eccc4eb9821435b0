package io.gpuusher.core.scheduling;

import io.gpuusher.core.filter.LinkRule;
import io.gpuusher.core.filter.Occupancy;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.scheduling.cache.NodeInfo;
import io.gpuusher.core.verdict.Verdict;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Answers one preempt call. kube-scheduler chooses victims by counting GPUs, so it could evict pods
 * from a node that Usher's filter would then refuse. This class drops such nodes, or has {@link
 * VictimSwap} find better victims.
 */
record Preemption(SchedulerCache cache, PodInfo request, CycleState cycle) {
  Map<String, List<String>> review(List<NodeInfo> nodeInfos, Map<String, List<String>> proposed) {
    Map<String, List<String>> accepted = new LinkedHashMap<>();
    Map<String, List<String>> promised = new HashMap<>();
    for (NodeInfo nodeInfo : nodeInfos) {
      victims(nodeInfo, proposed.getOrDefault(nodeInfo.name(), List.of()))
          .ifPresent(
              victims -> {
                accepted.put(nodeInfo.name(), victims);
                if (LinkRule.dependsOnFreeGpus(request, nodeInfo.occupancy())) {
                  promised.put(nodeInfo.name(), victims);
                }
              });
    }
    if (!promised.isEmpty()) {
      cache.offers.offer(request.uid(), promised);
    }
    return accepted;
  }

  private Optional<List<String>> victims(NodeInfo nodeInfo, List<String> proposed) {
    GpuFacts facts = nodeInfo.state().node().facts();
    Occupancy occupancy = nodeInfo.occupancy();
    Verdict verdict = cycle.verdict(facts, occupancy);
    if (verdict.fitsNow()) {
      return Optional.of(proposed)
          .filter(it -> cycle.sharedMemory(Occupancy.without(nodeInfo.state(), it), 0).fitsNow());
    }
    return !verdict.fitsWhenEmpty() || occupancy == null || request.promise() == null
        ? Optional.empty()
        : new VictimSwap(request, nodeInfo.state(), occupancy.links(), proposed)
            .victims(request.promise());
  }
}
