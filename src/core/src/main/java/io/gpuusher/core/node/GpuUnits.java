package io.gpuusher.core.node;

import java.util.Map;

/**
 * How a node's cards are divided into the units that pods request, as part of its {@link GpuFacts}.
 *
 * @param sliceMemory the memory of one slice, by MIG resource
 * @param sharing what a unit is, for each resource whose units are not whole cards
 */
public record GpuUnits(
    Map<String, MemoryRange> sliceMemory, Map<String, Sharing> sharing, SharedCards sharedCards) {
  static final GpuUnits WHOLE_CARDS = new GpuUnits(Map.of(), Map.of(), SharedCards.NONE);
}
