package io.gpuusher.core.gpu.topology;

/**
 * What is known of a node's free GPUs.
 *
 * @param unclaimed bit mask of the GPUs that no known holder has
 * @param held how many of those belong to holders whose devices nobody has reported
 */
public record FreeGpus(int unclaimed, int held) {
  public int count() {
    return Math.max(0, Integer.bitCount(unclaimed) - held);
  }

  /** After one more holder takes GPUs that we cannot name. */
  public FreeGpus less(int gpus) {
    return new FreeGpus(unclaimed, held + gpus);
  }
}
