package io.gpuusher.core.history;

import io.gpuusher.core.pod.Pod;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Collects what the pods of one namespace show about peaks of GPU memory, and carries it into that
 * namespace's entries. {@link HistoryRecorder} makes one for each recomputation.
 */
final class PeakEvidence {
  private final Map<GoodRun.Key, Peak> peaks = new HashMap<>();
  private final Set<String> failedContainers = new HashSet<>();

  void add(Pod pod, PodEvidence evidence, Peak peak) {
    if (peak.mib() > 0) {
      evidence.keys().forEach(key -> peaks.merge(key.onAnyGpu(), peak, Peak::and));
    }
    if (PodEvidence.failureOf(pod) != null) {
      pod.spec().gpuContainers().forEach(it -> failedContainers.add(HistoryKeys.containerOf(it)));
    }
  }

  /**
   * Returns the entries with their peaks raised.
   *
   * <p>A container that has failed, on any GPU and for any reason, loses the benefit of its peak.
   * The agent only takes samples, so the failure may be a spike that it missed. Trying the next
   * larger GPU instead could cost the workload one more crash for each size.
   */
  List<GoodRun> applyTo(Collection<GoodRun> runs) {
    List<GoodRun> raised = new ArrayList<>();
    for (GoodRun run : runs) {
      GoodRun measured = run.raisedTo(peaks.getOrDefault(run.key().onAnyGpu(), Peak.NONE));
      boolean disproved =
          measured.peak().mib() > 0 && failedContainers.contains(run.key().container());
      raised.add(disproved ? measured.raisedTo(Peak.filling(run.key().memoryMiB())) : measured);
    }
    return raised;
  }
}
