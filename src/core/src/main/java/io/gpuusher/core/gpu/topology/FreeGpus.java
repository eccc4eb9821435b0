package io.gpuusher.core.gpu.topology;

/**
 * What is known of which GPUs of a node are free.
 *
 * @param unclaimed bit mask of the GPUs that have no known holder
 * @param held how many of those are in use all the same, by pods whose devices nobody has reported
 */
public record FreeGpus(int unclaimed, int held) {
  public int count() {
    return Math.max(0, Integer.bitCount(unclaimed) - held);
  }

  /** Returns the state after a pod has taken this many GPUs, without it being known which. */
  public FreeGpus less(int gpus) {
    return new FreeGpus(unclaimed, held + gpus);
  }
}
