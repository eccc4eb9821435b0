package io.gpuusher.core.node;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Version;
import org.jspecify.annotations.Nullable;

/**
 * What one source, such as the node's labels or the agent, says about a node's GPUs. A fact that
 * the source does not state is null.
 */
public record StatedFacts(
    @Nullable String model,
    @Nullable Capability capability,
    @Nullable MemoryRange memory,
    @Nullable Version driver,
    @Nullable Version cuda) {
  public static final StatedFacts NONE = new StatedFacts(null, null, null, null, null);

  /**
   * Fills in the missing facts from a less trusted source. The CUDA version depends on the driver,
   * so it is not taken from there if this source states a driver.
   */
  StatedFacts or(StatedFacts lesser) {
    return new StatedFacts(
        model != null ? model : lesser.model,
        capability != null ? capability : lesser.capability,
        memory != null ? memory : lesser.memory,
        driver != null ? driver : lesser.driver,
        driver != null || cuda != null ? cuda : lesser.cuda);
  }
}
