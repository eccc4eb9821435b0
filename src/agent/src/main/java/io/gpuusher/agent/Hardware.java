package io.gpuusher.agent;

import java.util.List;
import java.util.Map;

/**
 * The result of one poll of nvidia-smi. An empty list of GPUs means that nothing is known.
 *
 * @param bootId the kernel's ID of the current boot, or empty if it is unknown
 * @param readings the use of each GPU by its UUID, except where nvidia-smi cannot measure it, as in
 *     MIG mode
 */
record Hardware(
    List<Gpu> gpus, GpuDetails details, String bootId, Map<String, UseReading> readings) {}
