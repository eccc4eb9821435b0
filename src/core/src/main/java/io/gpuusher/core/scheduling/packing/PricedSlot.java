package io.gpuusher.core.scheduling.packing;

import io.gpuusher.core.node.Resources;

/**
 * Room for one shape of pod. {@link Prices} counts such room in GPUs, and gives each kind its own
 * price.
 *
 * @param podClassBit the bit that a node's {@link EligiblePodClasses} must have
 * @param nvLinked whether only the GPUs count that such a pod would get all on NVLink
 */
record PricedSlot(
    String resource,
    long gpus,
    long cpuMilli,
    long memoryBytes,
    long podClassBit,
    boolean nvLinked) {
  static PricedSlot of(PodShape shape, long podClassBit) {
    return new PricedSlot(
        shape.resource(), shape.gpus(), shape.cpuMilli(), shape.memoryBytes(), podClassBit, false);
  }

  PricedSlot onNvLink() {
    return new PricedSlot(resource, gpus, cpuMilli, memoryBytes, podClassBit, true);
  }

  /**
   * Returns how many of a node's GPUs copies of this pod could use. {@code free} is what remains of
   * the node's capacity after another pod has taken {@code taken} GPUs.
   */
  double in(FreeCapacity capacity, Resources free, long taken) {
    if ((capacity.podClasses() & podClassBit) == 0) {
      return 0;
    }
    double usable = (double) gpus * free.copies(resource, gpus, cpuMilli, memoryBytes);
    return nvLinked && usable > 0 ? Math.min(usable, capacity.nvLinked(gpus, taken)) : usable;
  }
}
