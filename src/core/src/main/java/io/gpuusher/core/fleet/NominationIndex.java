package io.gpuusher.core.fleet;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.pod.Pod;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the {@link NominationFacts} up to date for {@link FleetBuilder}, from pods with and without
 * GPUs. This class is not thread-safe, but the facts that it returns are immutable.
 */
final class NominationIndex {
  private record BoundPod(
      String node, int priority, String namespace, PodsByLabels.Traits traits) {}

  private final Map<String, BoundPod> boundByUid = new HashMap<>();
  private final Map<String, List<AntiAffinities.Term>> termsByUid = new HashMap<>();

  /** The number of bound pods of each priority. */
  private final TreeMap<Integer, Integer> priorityCounts = new TreeMap<>();

  private AntiAffinities antiAffinities = AntiAffinities.NONE;
  private PodsByLabels boundPods = PodsByLabels.NONE;
  private Volumes volumes = Volumes.NONE;

  void put(Pod pod) {
    setAntiAffinity(
        pod.uid(), pod.status().finished() ? List.of() : AntiAffinities.Term.allOf(pod));
    setBound(
        pod.uid(),
        pod.holdsResources()
            ? new BoundPod(
                pod.spec().nodeName(),
                pod.spec().priority(),
                pod.namespace(),
                new PodsByLabels.Traits(pod.labels(), pod.status().deletion() != null))
            : null);
  }

  void remove(String uid) {
    setAntiAffinity(uid, List.of());
    setBound(uid, null);
  }

  void changeVolumes(UnaryOperator<Volumes> change) {
    volumes = change.apply(volumes);
  }

  NominationFacts facts() {
    int lowestPriority = priorityCounts.isEmpty() ? Integer.MAX_VALUE : priorityCounts.firstKey();
    return new NominationFacts(lowestPriority, antiAffinities, boundPods, volumes);
  }

  private void setAntiAffinity(String uid, List<AntiAffinities.Term> terms) {
    List<AntiAffinities.Term> before =
        terms.isEmpty() ? termsByUid.remove(uid) : termsByUid.put(uid, terms);
    antiAffinities = antiAffinities.plus(terms, 1).plus(requireNonNullElse(before, List.of()), -1);
  }

  private void setBound(String uid, @Nullable BoundPod pod) {
    BoundPod before = pod == null ? boundByUid.remove(uid) : boundByUid.put(uid, pod);
    if (!Objects.equals(before, pod)) {
      count(pod, 1);
      count(before, -1);
    }
  }

  private void count(@Nullable BoundPod pod, int change) {
    if (pod != null) {
      priorityCounts.merge(
          pod.priority(), change, (old, more) -> old + more == 0 ? null : old + more);
      boundPods = boundPods.plus(pod.namespace(), pod.traits(), pod.node(), change);
    }
  }
}
