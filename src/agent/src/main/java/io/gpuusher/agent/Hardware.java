package io.gpuusher.agent;

import java.util.List;

/**
 * The result of one poll of nvidia-smi. An empty list of GPUs means that nothing is known.
 *
 * @param bootId the kernel's ID of the current boot, or empty if it is unknown
 */
record Hardware(List<Gpu> gpus, GpuDetails details, String bootId) {}
