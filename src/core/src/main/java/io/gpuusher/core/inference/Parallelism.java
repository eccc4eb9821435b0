package io.gpuusher.core.inference;

import io.gpuusher.core.workload.command.Engine;
import io.gpuusher.core.workload.command.Flag;

/**
 * How a server spreads its model over GPUs.
 *
 * @param tensor the tensor parallel size that the server probably uses
 * @param mostTensor the largest tensor parallel size that its GPUs allow. Proven bounds use this,
 *     so that they hold even with settings that Usher cannot see
 * @param context vLLM's decode context parallel size, which divides the KV cache by tokens
 */
record Parallelism(double tensor, double mostTensor, double pipeline, double data, double context) {
  private static final int LARGEST = 4096;

  /**
   * Reads the parallel sizes from the container's flags.
   *
   * @throws IllegalArgumentException if a size is no number or cannot be known
   */
  static Parallelism of(ContainerInfo container, Engine engine) {
    double stated = container.number(Flag.TENSOR, 1, 1, LARGEST);
    double pipeline = container.number(Flag.PIPELINE, 1, 1, LARGEST);
    // SGLang's data parallelism either copies the whole model or subdivides the tensor parallel
    // group, so it never spreads the weights further.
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

  /**
   * Returns the number of GPUs that hold one copy of a dense model. Data parallelism adds further
   * copies.
   */
  double gpusPerCopy() {
    return tensor * pipeline;
  }

  /**
   * Returns the most GPUs over which the weights may be spread. A mixture of experts is also spread
   * over the data-parallel ranks.
   */
  double mostGpus() {
    return mostTensor * pipeline * data;
  }
}
