package io.gpuusher.core.fleet;

import io.gpuusher.core.fleet.ClusterQueue.Quota;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Requirement;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/**
 * Kueue's flavors and queues, from which admission learns where Kueue may send a workload. All is
 * empty in a cluster without Kueue. In each {@code with} method, null removes the object.
 *
 * @param localQueues the name of each LocalQueue's ClusterQueue, by {@code namespace/name}
 */
public record Queues(
    PMap<String, ResourceFlavor> flavors,
    PMap<String, ClusterQueue> clusterQueues,
    PMap<String, String> localQueues) {
  public static final Queues NONE =
      new Queues(HashTreePMap.empty(), HashTreePMap.empty(), HashTreePMap.empty());

  public Queues withFlavor(String name, @Nullable ResourceFlavor flavor) {
    return new Queues(with(flavors, name, flavor), clusterQueues, localQueues);
  }

  public Queues withClusterQueue(String name, @Nullable ClusterQueue queue) {
    return new Queues(flavors, with(clusterQueues, name, queue), localQueues);
  }

  public Queues withLocalQueue(String key, @Nullable String clusterQueue) {
    return new Queues(flavors, clusterQueues, with(localQueues, key, clusterQueue));
  }

  /** Returns the ClusterQueue behind a LocalQueue, if both are known. */
  public Optional<ClusterQueue> clusterQueueOf(String namespace, String localQueue) {
    return Optional.ofNullable(localQueues.get(namespace + "/" + localQueue))
        .map(clusterQueues::get);
  }

  /** Returns the queue's flavors that exist, in the order in which Kueue tries them. */
  public List<ResourceFlavor> flavorsOf(ClusterQueue queue) {
    return queue.flavors().stream()
        .flatMap(it -> Stream.ofNullable(flavors.get(it.flavor())))
        .toList();
  }

  /** Returns every flavor, in order of name. */
  public List<ResourceFlavor> allFlavors() {
    return flavors.values().stream().sorted(Comparator.comparing(ResourceFlavor::name)).toList();
  }

  /** Whether the requirement has the form in which admission excludes a flavor. */
  public boolean mayExcludeFlavor(Requirement requirement) {
    return requirement.operator().equals("NotIn")
        && flavors.values().stream().anyMatch(it -> !requirement.matches(it.nodeLabels()));
  }

  /** Whether the queue could ever admit this many pods to a flavor at once, with borrowed quota. */
  public boolean hasQuota(ClusterQueue queue, String flavor, Resources eachPod, int pods) {
    Map<String, Long> asked = new HashMap<>(eachPod.gpus());
    asked.put("cpu", eachPod.cpuMilli());
    asked.put("memory", eachPod.memoryBytes());
    asked.put("pods", 1L);
    return queue.quotasOf(flavor).entrySet().stream()
        .allMatch(
            it -> {
              Quota quota = it.getValue();
              long borrowed = Math.min(quota.borrowingLimit(), lent(queue, flavor, it.getKey()));
              return asked.getOrDefault(it.getKey(), 0L) <= (quota.nominal() + borrowed) / pods;
            });
  }

  /**
   * Returns what the other queues of the cohort lend. Cohort objects may add to that, but are not
   * read, so the result errs on the low side.
   */
  private long lent(ClusterQueue borrower, String flavor, String resource) {
    return clusterQueues.values().stream()
        .filter(it -> !it.cohort().isEmpty() && it.cohort().equals(borrower.cohort()))
        .filter(it -> !it.name().equals(borrower.name()))
        .map(it -> it.quotasOf(flavor).getOrDefault(resource, Quota.NONE))
        .mapToLong(it -> Math.min(it.nominal(), it.lendingLimit()))
        .sum();
  }

  private static <T> PMap<String, T> with(PMap<String, T> all, String key, @Nullable T value) {
    return value == null ? all.minus(key) : all.plus(key, value);
  }
}
