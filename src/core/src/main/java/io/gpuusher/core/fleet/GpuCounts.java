package io.gpuusher.core.fleet;

import io.gpuusher.core.node.Availability;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.Node;
import java.util.List;

/**
 * Counts the GPUs of a node or of the fleet for metrics and reports. Each GPU is in exactly one
 * state. On a node that shares its cards, the units counted are MIG slices or replicas.
 *
 * @param stranded unallocated but unusable, because the node takes no new GPU pods or is out of CPU
 *     or memory
 * @param unhealthy reported faulty, or withdrawn by the device plugin
 */
public record GpuCounts(long held, long free, long stranded, long unhealthy) {
  public static final GpuCounts NONE = new GpuCounts(0, 0, 0, 0);

  public static GpuCounts of(Fleet fleet) {
    var requests = new RequestsPerGpu(fleet);
    return fleet.gpuNodes().map(state -> of(state, requests)).reduce(NONE, GpuCounts::plus);
  }

  public static GpuCounts of(NodeState state, RequestsPerGpu requests) {
    Node node = state.node();
    long offered = node.allocatable().totalGpus();
    long taken = offered - state.free().totalGpus();
    List<Device> bad = node.devices().stream().filter(device -> !device.healthy()).toList();
    long held =
        Math.max(0, taken - bad.stream().filter(it -> state.holderOf(it).isPresent()).count());
    // The device plugin may or may not have removed a faulty card from the node's allocatable.
    long all = Math.max(offered + node.facts().withdrawn(), node.devices().size());
    long unhealthy = Math.max(bad.size(), all - Math.max(offered, taken));
    long idle = Math.max(0, Math.min(offered - taken, all - held - unhealthy));
    long free =
        Availability.of(node) == Availability.OPEN
            ? Math.min(idle, requests.gpusServedBy(state.free()))
            : 0;
    return new GpuCounts(held, free, idle - free, unhealthy);
  }

  public GpuCounts plus(GpuCounts other) {
    return new GpuCounts(
        held + other.held,
        free + other.free,
        stranded + other.stranded,
        unhealthy + other.unhealthy);
  }
}
