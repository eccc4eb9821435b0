package io.gpuusher.cluster.fleet;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.fleet.Claims;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodClaim;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Remembers the pods that name ResourceClaims, so that {@link FleetAssembler} can resolve a pod
 * again when one of its claims changes. This class is not thread-safe.
 */
final class PodsWithClaims {
  private record Entry(Pod read, List<PodClaim> found) {}

  private final Map<String, Entry> byUid = new HashMap<>();

  /** The UIDs of the pods that use each claim or template, by its {@code namespace/name}. */
  private final Map<String, Set<String>> uids = new HashMap<>();

  Pod resolve(Pod pod, Claims claims) {
    if (pod.spec().claims().isEmpty()) {
      return pod;
    }
    Entry before = byUid.get(pod.uid());
    Pod resolved = claims.resolve(pod, before == null ? List.of() : before.found());
    if (pod.spec().claims().stream().allMatch(it -> it.found() == null)) {
      remove(pod.uid());
      byUid.put(pod.uid(), new Entry(pod, resolved.spec().claims()));
      keysOf(pod).forEach(key -> uids.computeIfAbsent(key, it -> new HashSet<>()).add(pod.uid()));
    }
    return resolved;
  }

  void remove(String uid) {
    Entry gone = byUid.remove(uid);
    if (gone != null) {
      keysOf(gone.read())
          .forEach(
              key ->
                  uids.computeIfPresent(
                      key, (it, pods) -> pods.remove(uid) && pods.isEmpty() ? null : pods));
    }
  }

  /**
   * Returns the pods that resolve differently now that the named claim or template has changed.
   * They are returned as they were decoded, with their claims unresolved.
   */
  List<Pod> changedBy(String key, Claims claims) {
    return uids.getOrDefault(key, Set.of()).stream()
        .map(uid -> requireNonNull(byUid.get(uid)))
        .filter(it -> !claims.resolve(it.read(), it.found()).spec().claims().equals(it.found()))
        .map(Entry::read)
        .toList();
  }

  private static Stream<String> keysOf(Pod pod) {
    return pod.spec().claims().stream()
        .flatMap(it -> Stream.of(it.claimName(), it.templateName()))
        .filter(name -> !name.isEmpty())
        .map(name -> pod.namespace() + "/" + name);
  }
}
