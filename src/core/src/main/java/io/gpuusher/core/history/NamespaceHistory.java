package io.gpuusher.core.history;

import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The entries of one namespace, indexed so that an admission needs only a few map look-ups. */
final class NamespaceHistory {
  private final List<GoodRun> runs;
  private final Map<String, Long> smallestByWorkload = new HashMap<>();
  private final Map<String, Set<String>> gpusByContainer = new HashMap<>();

  NamespaceHistory(Collection<GoodRun> runs) {
    this.runs = List.copyOf(runs);
    runs.stream().filter(run -> !run.cancelled()).map(GoodRun::key).forEach(this::index);
  }

  private void index(GoodRun.Key key) {
    if (key.memoryMiB() > 0) {
      smallestByWorkload.merge(key.workload(), key.memoryMiB(), Math::min);
    }
    if (!key.gpu().isEmpty() && !key.container().isEmpty()) {
      gpusByContainer.computeIfAbsent(key.container(), it -> new HashSet<>()).add(key.gpu());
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
    Set<String> common = new HashSet<>(gpusOf(containers.get(0)));
    containers.forEach(container -> common.retainAll(gpusOf(container)));
    return new PodHistory(
        smallestByWorkload.getOrDefault(HistoryKeys.workloadOf(pod), 0L), Set.copyOf(common));
  }

  private Set<String> gpusOf(Container container) {
    return gpusByContainer.getOrDefault(HistoryKeys.containerOf(container), Set.of());
  }
}
