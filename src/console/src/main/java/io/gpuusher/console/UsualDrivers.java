package io.gpuusher.console;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.GpuFacts;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the driver branch that most nodes of each GPU model run, so that the console can mark the
 * nodes that differ. A tie goes to the newest branch.
 */
final class UsualDrivers {
  private final Map<String, Map<Long, Integer>> branchesByModel = new HashMap<>();

  UsualDrivers(Fleet fleet) {
    for (NodeState state : fleet.nodes()) {
      GpuFacts facts = state.node().facts();
      if (facts.model() != null && facts.driver() != null) {
        branchesByModel
            .computeIfAbsent(facts.model(), model -> new HashMap<>())
            .merge((long) facts.driver().major(), 1, Integer::sum);
      }
    }
  }

  /** Returns the usual branch of the node's model if the node is known to run a different one. */
  Optional<Long> usualBranchIfDifferent(GpuFacts facts) {
    Version driver = facts.driver();
    if (facts.model() == null || driver == null) {
      return Optional.empty();
    }
    return branchesByModel.getOrDefault(facts.model(), Map.of()).entrySet().stream()
        .max(Map.Entry.<Long, Integer>comparingByValue().thenComparing(Map.Entry.comparingByKey()))
        .map(Map.Entry::getKey)
        .filter(usual -> usual != driver.major());
  }
}
