package io.gpuusher.core.node;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Version;
import org.jspecify.annotations.Nullable;

/** What one source says of a node's GPUs. Null is what it does not say. */
public record StatedFacts(
    @Nullable String model,
    @Nullable Capability capability,
    @Nullable MemoryRange memory,
    @Nullable Version driver,
    @Nullable Version cuda) {
  public static final StatedFacts NONE = new StatedFacts(null, null, null, null, null);

  /** Fills the gaps from a lesser source. A CUDA version belongs to the driver it came with. */
  StatedFacts or(StatedFacts lesser) {
    return new StatedFacts(
        model != null ? model : lesser.model,
        capability != null ? capability : lesser.capability,
        memory != null ? memory : lesser.memory,
        driver != null ? driver : lesser.driver,
        driver != null || cuda != null ? cuda : lesser.cuda);
  }
}
