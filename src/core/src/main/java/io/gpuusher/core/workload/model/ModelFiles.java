package io.gpuusher.core.workload.model;

import org.jspecify.annotations.Nullable;

/**
 * What the model hub says about a model's files.
 *
 * @param bytes the size of one complete set of weight files
 * @param dtype the type of most unquantized weights: {@code bf16}, {@code f16}, {@code f32} or
 *     empty
 * @param quantization the model's {@code quant_method} in lower case, or empty
 * @param cache the KV cache according to {@code config.json}, or null if that file is missing or
 *     not understood
 * @param hasExperts whether that file describes a mixture of experts
 */
public record ModelFiles(
    long bytes, String dtype, String quantization, @Nullable KvCache cache, boolean hasExperts) {
  /** Describes a model whose {@code config.json} has not been read. */
  public ModelFiles(long bytes, String dtype, String quantization) {
    this(bytes, dtype, quantization, null, false);
  }
}
