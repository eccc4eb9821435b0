package io.gpuusher.insight.simulate;

import java.util.List;

/**
 * The result of one simulation run.
 *
 * @param allocated the share of the fleet's GPUs that were allocated, from 0 to 1
 * @param eightGpuPods how many pods asked for eight GPUs, which are the first to suffer from
 *     fragmentation
 */
public record RunResult(double allocated, int eightGpuPods, int eightGpuPodsPlaced) {
  /** Combines several runs into their mean share and their total counts of pods. */
  static RunResult of(List<RunResult> runs) {
    return new RunResult(
        runs.stream().mapToDouble(RunResult::allocated).average().orElseThrow(),
        runs.stream().mapToInt(RunResult::eightGpuPods).sum(),
        runs.stream().mapToInt(RunResult::eightGpuPodsPlaced).sum());
  }
}
