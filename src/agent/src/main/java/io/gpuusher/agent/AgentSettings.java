package io.gpuusher.agent;

import java.nio.file.Path;
import java.time.Duration;

/**
 * The settings of {@code usher agent} that say where and how often it reads the GPUs' state.
 *
 * @param nvidiaSmi a path, or a name to find on {@code PATH}
 * @param podResources the Unix socket of the kubelet's pod-resources API
 * @param interval the time between two polls of nvidia-smi
 * @param timeout the time after which a run of nvidia-smi counts as hung
 */
public record AgentSettings(
    String nvidiaSmi, Path podResources, Duration interval, Duration timeout) {}
