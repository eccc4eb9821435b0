package io.gpuusher.core.node;

import io.gpuusher.core.gpu.cuda.Capability;

/**
 * One variant of a GPU model.
 *
 * @param variant words that tell it from the model's other variants, such as {@code SXM4 80GB}
 * @param memoryMiB as nvidia-smi reports it with the card's default ECC setting
 * @param boardLinks NVLinks between any two GPUs where eight always sit on an NVSwitch board; else
 *     zero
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
