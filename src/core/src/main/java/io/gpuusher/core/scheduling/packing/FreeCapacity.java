package io.gpuusher.core.scheduling.packing;

import io.gpuusher.core.gpu.topology.Forecaster;
import io.gpuusher.core.gpu.topology.FreeGpus;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.node.Resources;
import org.jspecify.annotations.Nullable;

/**
 * What is left of a node, as packing values it. Nodes with equal free capacity are worth the same.
 *
 * @param podClasses the bits of the node's {@link EligiblePodClasses}
 * @param links the forecaster for the node's topology; null if that is unknown
 * @param gpus which of the GPUs are free; meaningful only with {@code links}
 */
public record FreeCapacity(
    Resources free, long podClasses, @Nullable Forecaster links, FreeGpus gpus) {

  /**
   * Returns how many of the free GPUs could go to pods of {@code size} GPUs that are all on NVLink,
   * once another pod has taken {@code taken} GPUs.
   */
  double nvLinked(long size, long taken) {
    if (links == null || size > Topology.MAX_GPUS || taken > Topology.MAX_GPUS) {
      return 0;
    }
    return links.nvLinkedGpus(links.withTogether(gpus.less((int) taken), (int) taken), (int) size);
  }
}
