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

  NamespaceHistory(Collection<GoodRun> runs) {
    this.runs = List.copyOf(runs);
    runs.stream().filter(run -> !run.cancelled()).map(GoodRun::key).forEach(this::index);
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
    return new PodHistory(
        smallestByWorkload.getOrDefault(HistoryKeys.workloadOf(pod), 0L), Map.copyOf(common));
  }

  private Map<String, Long> gpusOf(Container container) {
    return gpusByContainer.getOrDefault(HistoryKeys.containerOf(container), Map.of());
  }
}
