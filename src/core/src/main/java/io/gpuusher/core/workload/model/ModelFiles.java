package io.gpuusher.core.workload.model;

import org.jspecify.annotations.Nullable;

/**
 * What a hub says of a model.
 *
 * @param bytes of one whole set of its weight files
 * @param dtype {@code bf16}, {@code f16} or {@code f32}, as most of its unquantized weights are;
 *     else empty
 * @param quantization its {@code quant_method} in lower case; empty for none
 * @param cache from its {@code config.json}; null where that is missing or not understood
 * @param hasExperts whether that file describes a mixture of experts
 */
public record ModelFiles(
    long bytes, String dtype, String quantization, @Nullable KvCache cache, boolean hasExperts) {
  /** A model whose {@code config.json} has not been read. */
  public ModelFiles(long bytes, String dtype, String quantization) {
    this(bytes, dtype, quantization, null, false);
  }
}
