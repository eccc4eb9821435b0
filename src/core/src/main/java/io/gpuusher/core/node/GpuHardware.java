package io.gpuusher.core.node;

import io.gpuusher.core.gpu.cuda.Capability;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The cards of a node, as part of its {@link GpuFacts}. A fact that is null or empty is unknown.
 *
 * @param model the model as its source spells it
 * @param capabilities the compute capabilities in rising order; several on a node of mixed models
 * @param memory the memory of one unit of {@code nvidia.com/gpu}: the smallest card, or a slice
 *     under MIG's single strategy
 * @param consumer whether the cards are GeForce or Titan cards
 * @param partial whether the node has more GPUs than its labels describe, so that others may be
 *     weaker
 */
public record GpuHardware(
    @Nullable String model,
    List<Capability> capabilities,
    @Nullable MemoryRange memory,
    @Nullable Boolean consumer,
    boolean partial) {}
