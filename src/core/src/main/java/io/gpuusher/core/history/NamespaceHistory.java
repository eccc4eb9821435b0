package io.gpuusher.core.history;

import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The entries of one namespace, indexed so that an admission needs only a few map look-ups. */
final class NamespaceHistory {
  private final List<GoodRun> runs;
  private final Map<String, Long> smallestByWorkload = new HashMap<>();
  private final Map<String, Map<String, Long>> gpusByContainer = new HashMap<>();

  private final Map<GoodRun.Key, Peak> peaks = new HashMap<>();

  NamespaceHistory(Collection<GoodRun> runs) {
    this.runs = List.copyOf(runs);
    runs.stream().filter(run -> !run.cancelled()).map(GoodRun::key).forEach(this::index);
    runs.stream()
        .filter(run -> run.peak().mib() > 0)
        .forEach(run -> peaks.merge(run.key().onAnyGpu(), run.peak(), Peak::and));
  }

  private void index(GoodRun.Key key) {
    if (key.memoryMiB() > 0) {
      smallestByWorkload.merge(key.workload(), key.memoryMiB(), Math::min);
    }
    if (!key.gpu().isEmpty() && !key.container().isEmpty()) {
      gpusByContainer
          .computeIfAbsent(key.container(), it -> new HashMap<>())
          .merge(key.gpu(), key.memoryMiB(), Math::min);
    }
  }

  List<GoodRun> runs() {
    return runs;
  }

  PodHistory of(Pod pod) {
    List<Container> containers = pod.spec().gpuContainers();
    if (containers.isEmpty()) {
      return PodHistory.NONE;
    }
    Map<String, Long> common = new HashMap<>(gpusOf(containers.get(0)));
    for (Container container : containers) {
      Map<String, Long> own = gpusOf(container);
      common.keySet().retainAll(own.keySet());
      common.replaceAll((gpu, memoryMiB) -> Math.max(memoryMiB, own.getOrDefault(gpu, 0L)));
    }
    String workload = HistoryKeys.workloadOf(pod);
    return new PodHistory(
        smallestByWorkload.getOrDefault(workload, 0L),
        Map.copyOf(common),
        peakOf(workload, containers));
  }

  /** Returns the highest peak of the containers, which is trusted only if each one's peak is. */
  private Peak peakOf(String workload, List<Container> containers) {
    long highest = 0;
    boolean trusted = true;
    for (Container container : containers) {
      var key = new GoodRun.Key(workload, HistoryKeys.containerOf(container), "", 0);
      Peak peak = peaks.getOrDefault(key, Peak.NONE);
      highest = Math.max(highest, peak.mib());
      trusted &= peak.trusted();
    }
    return new Peak(highest, trusted);
  }

  private Map<String, Long> gpusOf(Container container) {
    return gpusByContainer.getOrDefault(HistoryKeys.containerOf(container), Map.of());
  }
}
