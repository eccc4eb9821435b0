package io.gpuusher.core.workload.model;

import org.jspecify.annotations.Nullable;

/**
 * What is known about the memory that a model takes.
 *
 * @param cache the shape of the KV cache, or null if the model's architecture is unknown
 * @param cacheProven whether the cache is that of exactly this model, as opposed to its family's
 * @param hasExperts whether the model is a mixture of experts, whose experts data parallelism
 *     spreads over GPUs
 */
public record ModelSize(
    Weights weights, @Nullable KvCache cache, boolean cacheProven, boolean hasExperts) {
  public ModelSize quantizedBy(String method) {
    return new ModelSize(weights.quantizedBy(method), cache, cacheProven, hasExperts);
  }
}
