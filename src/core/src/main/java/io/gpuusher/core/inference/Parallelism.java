package io.gpuusher.core.inference;

import io.gpuusher.core.workload.command.Engine;
import io.gpuusher.core.workload.command.Flag;

/**
 * How a server spreads its model over GPUs.
 *
 * @param tensor the tensor parallel size that it likely uses
 * @param mostTensor the largest that it may use, for a bound that holds whatever we cannot see
 * @param context vLLM's decode context parallel size, which divides the KV cache by tokens
 */
record Parallelism(double tensor, double mostTensor, double pipeline, double data, double context) {
  private static final int LARGEST = 4096;

  /** Throws {@link IllegalArgumentException} for a size that is no number, or not known. */
  static Parallelism of(ContainerInfo container, Engine engine) {
    double stated = container.number(Flag.TENSOR, 1, 1, LARGEST);
    double pipeline = container.number(Flag.PIPELINE, 1, 1, LARGEST);
    // SGLang's data parallelism either copies the whole model, or lies within its tensor group.
    double data = container.runs("sglang") ? 1 : container.number(Flag.DATA, 1, 1, LARGEST);
    double most = Math.max(stated, container.mostGpus() / (pipeline * data));
    boolean takesAll =
        container.flag(Flag.TENSOR).isEmpty()
            && (engine.usesAllGpus() || container.flag(Flag.HIDDEN).isPresent());
    if (takesAll && most > LARGEST) {
      throw new IllegalArgumentException(
          "its claim takes all of a node's GPUs, however many those are");
    }
    return new Parallelism(
        takesAll ? most : stated,
        most,
        pipeline,
        data,
        container.number(Flag.CONTEXT_PARALLEL, 1, 1, LARGEST));
  }

  /** The GPUs over which one copy of a dense model lies. Data parallelism makes further copies. */
  double gpusPerCopy() {
    return tensor * pipeline;
  }

  /** The most GPUs over which the weights may lie, as a mixture of experts lies over all. */
  double mostGpus() {
    return mostTensor * pipeline * data;
  }
}
