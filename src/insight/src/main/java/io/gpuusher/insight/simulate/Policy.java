package io.gpuusher.insight.simulate;

import io.gpuusher.core.scheduling.FilterResult;
import io.gpuusher.core.scheduling.Placement;
import io.gpuusher.core.scheduling.PlacementSettings;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** The ways of choosing a node that {@code usher simulate} compares. */
public enum Policy {
  /** kube-scheduler's default scorers. */
  SPREAD,
  /** kube-scheduler's MostAllocated strategy, applied to GPUs, CPU and memory. */
  BIN_PACKING,
  BEST_FIT,
  /** Fragmentation gradient descent, by Weng et al., restricted to whole GPUs. */
  FGD,
  /** Usher's own packing, through the same code that the extender runs. */
  USHER;

  Chooser chooser(Eligibility eligibility, Random random) {
    return switch (this) {
      case SPREAD -> new CheapestNode(CheapestNode::spread, random);
      case BIN_PACKING -> new CheapestNode(CheapestNode::binPacking, random);
      case BEST_FIT -> new CheapestNode(CheapestNode::bestFit, random);
      case FGD -> new Fragmentation(eligibility);
      case USHER -> usher();
    };
  }

  private static Chooser usher() {
    var placement =
        new Placement(new PlacementSettings(1, false, List.of(), 0), () -> Instant.EPOCH);
    return (pod, candidates) -> {
      FilterResult filtered = placement.filter(pod, candidates);
      return IntStream.range(0, candidates.size()).filter(filtered::passes).findFirst().orElse(-1);
    };
  }
}
