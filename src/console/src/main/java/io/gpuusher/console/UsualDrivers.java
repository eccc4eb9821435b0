package io.gpuusher.console;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.GpuFacts;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The driver branch that most nodes of each model run; of equally common ones, the newest. */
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

  /** The usual branch, for a node that is known to run another. */
  Optional<Long> missedBy(GpuFacts facts) {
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
