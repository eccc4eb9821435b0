package io.gpuusher.core.node;

import io.gpuusher.core.gpu.cuda.Capability;

/**
 * One variant of a GPU model in the {@link Catalogue}.
 *
 * @param variant the words that tell this variant from the model's others, such as {@code SXM4
 *     80GB}
 * @param memoryMiB the memory as nvidia-smi reports it with the card's default ECC setting
 * @param boardLinks the number of NVLinks between any two GPUs, if eight of this variant always sit
 *     on an NVSwitch board; otherwise zero
 * @param lacksNvLink the card has no NVLink connector
 */
public record GpuModel(
    String name,
    String variant,
    Capability capability,
    long memoryMiB,
    boolean consumer,
    int boardLinks,
    boolean lacksNvLink) {}
