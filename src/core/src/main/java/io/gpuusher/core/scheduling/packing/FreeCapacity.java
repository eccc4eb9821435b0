package io.gpuusher.core.scheduling.packing;

import io.gpuusher.core.gpu.topology.Forecaster;
import io.gpuusher.core.gpu.topology.FreeGpus;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.node.Resources;
import org.jspecify.annotations.Nullable;

/**
 * What is left of a node. Nodes with equal spaces are worth the same.
 *
 * @param users the bits of {@link EligiblePodClasses}
 * @param links null where the links are unknown
 */
public record FreeCapacity(Resources free, long users, @Nullable Forecaster links, FreeGpus gpus) {

  /** The free GPUs that pods of {@code size} could get all on NVLink, once others took some. */
  double nvLinked(long size, long taken) {
    if (links == null || size > Topology.MAX_GPUS || taken > Topology.MAX_GPUS) {
      return 0;
    }
    return links.nvLinkedGpus(links.withTogether(gpus.less((int) taken), (int) taken), (int) size);
  }
}
