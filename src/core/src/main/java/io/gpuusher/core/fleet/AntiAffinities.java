package io.gpuusher.core.fleet;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Requirement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/**
 * Keeps the label selectors of all pods' required anti-affinity, so that {@link
 * Fleet#mayBeRepelled} need not look at every pod. The replicas of a workload share one entry.
 */
final class AntiAffinities {
  private final Map<String, List<List<Requirement>>> byPod = new HashMap<>();
  private PMap<List<Requirement>, Integer> counts = HashTreePMap.empty();

  void put(Pod pod) {
    remove(pod.uid());
    List<List<Requirement>> selectors = pod.spec().constraints().repelled();
    if (!selectors.isEmpty() && !pod.status().finished()) {
      byPod.put(pod.uid(), selectors);
      selectors.forEach(selector -> count(selector, 1));
    }
  }

  void remove(String uid) {
    List<List<Requirement>> selectors = byPod.remove(uid);
    if (selectors != null) {
      selectors.forEach(selector -> count(selector, -1));
    }
  }

  /** Returns the distinct selectors. Later changes do not affect the result. */
  Set<List<Requirement>> selectors() {
    return counts.keySet();
  }

  private void count(List<Requirement> selector, int change) {
    int count = counts.getOrDefault(selector, 0) + change;
    counts = count == 0 ? counts.minus(selector) : counts.plus(selector, count);
  }
}
