package io.gpuusher.core.fleet;

/**
 * The GPUs of a node or of the fleet, as {@link GpuCounter} counts them for metrics and reports.
 * Each GPU is in exactly one state. On a node that shares its cards, the units counted are MIG
 * slices or replicas.
 *
 * @param stranded unallocated but unusable, because the node takes no new GPU pods or is out of CPU
 *     or memory
 * @param unhealthy reported faulty, or withdrawn by the device plugin
 */
public record GpuCounts(long held, long free, long stranded, long unhealthy) {
  public static final GpuCounts NONE = new GpuCounts(0, 0, 0, 0);

  public GpuCounts plus(GpuCounts other) {
    return new GpuCounts(
        held + other.held,
        free + other.free,
        stranded + other.stranded,
        unhealthy + other.unhealthy);
  }
}
