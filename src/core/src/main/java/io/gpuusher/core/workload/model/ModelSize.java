package io.gpuusher.core.workload.model;

import org.jspecify.annotations.Nullable;

/**
 * What is known of the memory that a model takes.
 *
 * @param cache null where the model's architecture is unknown
 * @param cacheProven whether the cache is that of this very model, and not of its family
 * @param hasExperts whether it is a mixture of experts, whose experts data parallelism spreads
 */
public record ModelSize(
    Weights weights, @Nullable KvCache cache, boolean cacheProven, boolean hasExperts) {
  public ModelSize quantizedBy(String method) {
    return new ModelSize(weights.quantizedBy(method), cache, cacheProven, hasExperts);
  }
}
