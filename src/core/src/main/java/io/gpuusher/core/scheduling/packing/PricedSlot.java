package io.gpuusher.core.scheduling.packing;

import io.gpuusher.core.node.Resources;

/**
 * Room for one kind of pod.
 *
 * @param user the bit that a node must have
 * @param nvLinked only GPUs that such a pod would get all on NVLink count
 */
record PricedSlot(
    String resource, long gpus, long cpuMilli, long memoryBytes, long user, boolean nvLinked) {
  static PricedSlot of(PodShape shape, long user) {
    return new PricedSlot(
        shape.resource(), shape.gpus(), shape.cpuMilli(), shape.memoryBytes(), user, false);
  }

  PricedSlot onNvLink() {
    return new PricedSlot(resource, gpus, cpuMilli, memoryBytes, user, true);
  }

  /** The GPUs that copies of the pod could use, once {@code taken} GPUs have left {@code free}. */
  double in(FreeCapacity space, Resources free, long taken) {
    if ((space.users() & user) == 0) {
      return 0;
    }
    double usable = (double) gpus * free.copies(resource, gpus, cpuMilli, memoryBytes);
    return nvLinked && usable > 0 ? Math.min(usable, space.nvLinked(gpus, taken)) : usable;
  }
}
