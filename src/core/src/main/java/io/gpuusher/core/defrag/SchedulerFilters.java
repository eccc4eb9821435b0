package io.gpuusher.core.defrag;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.defrag.ClusterDetails.AntiAffinityTerm;
import io.gpuusher.core.defrag.ClusterDetails.Footprint;
import io.gpuusher.core.defrag.ClusterDetails.Volume;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Applies the filters of kube-scheduler that {@link NodeFilter} lacks: the number of pods, further
 * resources, host ports, volumes and anti-affinity. It follows the moves of a {@link WorkingFleet},
 * and is not thread-safe.
 */
final class SchedulerFilters {
  /** A pod that may not share a domain of {@code topologyKey} with the pod that is being placed. */
  private record Conflict(String pod, String topologyKey) {}

  private record ConflictKey(
      String namespace, Map<String, String> labels, List<AntiAffinityTerm> terms) {}

  private final Fleet fleet;
  private final ClusterDetails details;
  private final Map<String, Map<String, Long>> used = new HashMap<>();
  private final Map<String, Integer> podsByClaim = new HashMap<>();
  private final Map<String, Footprint> withAntiAffinity = new HashMap<>();
  private final Map<ConflictKey, List<Conflict>> conflicts = new HashMap<>();

  /** The node of each pod that has been moved or placed, by {@code namespace/name}. */
  private final Map<String, String> relocated = new HashMap<>();

  SchedulerFilters(Fleet fleet, ClusterDetails details) {
    this.fleet = fleet;
    this.details = details;
    details
        .pods()
        .forEach(
            (key, pod) -> {
              count(pod, pod.node(), 1);
              if (!pod.node().isEmpty()) {
                claimsOf(pod).forEach(claim -> podsByClaim.merge(claim, 1, Integer::sum));
              }
              if (!pod.antiAffinity().isEmpty()) {
                withAntiAffinity.put(key, pod);
              }
            });
  }

  /** Returns why these filters cannot tell where the pod, or its successor, would be placed. */
  Optional<String> unknown(Pod pod) {
    Footprint own = details.pods().get(pod.key());
    if (own == null) {
      NodeConstraints constraints = pod.spec().constraints();
      return constraints.needsSearch()
              || constraints.dependsOnOtherPods()
              || fleet.mayBeRepelled(pod)
          ? Optional.of(
              "its place depends on volumes, ports or other pods, which only usher defrag reads")
          : Optional.empty();
    }
    if (!own.unsupported().isEmpty()) {
      return Optional.of("it has " + own.unsupported() + ", which only the scheduler evaluates");
    }
    return claimsOf(own).stream()
        .flatMap(claim -> obstacleOfVolume(claim, pod).stream())
        .findFirst();
  }

  private Optional<String> obstacleOfVolume(String claim, Pod pod) {
    Volume volume = details.volumes().get(claim);
    String name = "its volume claim " + Text.plain(claim, 320);
    if (volume == null) {
      return Optional.of(name + " is not bound, or its PersistentVolume was not read");
    }
    if (volume.local() && pod.isBound()) {
      return Optional.of(name + " has its data on the node");
    }
    return volume.singleNode() && podsByClaim.getOrDefault(claim, 0) > (pod.isBound() ? 1 : 0)
        ? Optional.of(name + " can be mounted on one node only, and another pod uses it")
        : Optional.empty();
  }

  /** Returns a value that is equal for pods that these filters treat alike on other nodes. */
  List<Object> kindOf(Pod pod) {
    Footprint own = details.pods().get(pod.key());
    if (own == null) {
      return List.of();
    }
    return List.of(own.requests(), claimsOf(own), conflictsOf(own));
  }

  boolean allow(Pod pod, Node node) {
    Footprint own = details.pods().get(pod.key());
    return own == null || (hasRoom(own, node) && canMount(own, node) && !isRepelled(own, node));
  }

  /** Records that a pod goes from one node to another. An empty name stands for no node. */
  void move(Pod pod, String from, String to) {
    Footprint own = details.pods().get(pod.key());
    if (own != null) {
      count(own, from, -1);
      count(own, to, 1);
      relocated.put(pod.key(), to);
    }
  }

  private boolean hasRoom(Footprint pod, Node node) {
    Map<String, Long> has = details.allocatable().getOrDefault(node.name(), Map.of());
    Map<String, Long> taken = used.getOrDefault(node.name(), Map.of());
    for (Map.Entry<String, Long> request : requestsOf(pod).entrySet()) {
      String name = request.getKey();
      long all = name.startsWith(ClusterDetails.HOST_PORT) ? 1 : has.getOrDefault(name, 0L);
      if (request.getValue() > all - taken.getOrDefault(name, 0L)) {
        return false;
      }
    }
    return true;
  }

  private boolean canMount(Footprint pod, Node node) {
    return volumesOf(pod)
        .map(Volume::nodes)
        .allMatch(
            terms ->
                terms.isEmpty()
                    || terms.stream().anyMatch(term -> term.matches(node.name(), node.labels())));
  }

  /** A pod counts against its own successor, because the two exist together for a while. */
  private boolean isRepelled(Footprint pod, Node node) {
    for (Conflict conflict : conflictsOf(pod)) {
      String domain = node.labels().get(conflict.topologyKey());
      String otherNode =
          relocated.getOrDefault(
              conflict.pod(), requireNonNull(details.pods().get(conflict.pod())).node());
      if (domain != null
          && fleet
              .node(otherNode)
              .filter(it -> domain.equals(it.node().labels().get(conflict.topologyKey())))
              .isPresent()) {
        return true;
      }
    }
    return false;
  }

  /**
   * Returns the pods that this pod's anti-affinity selects, and those whose own selects this pod.
   */
  private List<Conflict> conflictsOf(Footprint pod) {
    if (withAntiAffinity.isEmpty()) {
      return List.of();
    }
    return conflicts.computeIfAbsent(
        new ConflictKey(pod.namespace(), pod.labels(), pod.antiAffinity()),
        alike -> {
          List<Conflict> found = new ArrayList<>();
          (pod.antiAffinity().isEmpty() ? withAntiAffinity : details.pods())
              .forEach(
                  (key, other) -> {
                    addConflicts(pod.antiAffinity(), other, key, found);
                    addConflicts(other.antiAffinity(), pod, key, found);
                  });
          return found;
        });
  }

  private static void addConflicts(
      List<AntiAffinityTerm> terms, Footprint selected, String other, List<Conflict> found) {
    for (AntiAffinityTerm term : terms) {
      if (term.selects(selected)) {
        found.add(new Conflict(other, term.topologyKey()));
      }
    }
  }

  private void count(Footprint pod, String node, int times) {
    if (!node.isEmpty()) {
      Map<String, Long> sums = used.computeIfAbsent(node, name -> new HashMap<>());
      requestsOf(pod).forEach((name, amount) -> sums.merge(name, times * amount, Long::sum));
    }
  }

  /**
   * Adds the pod's volumes to its requests. One that pods share counts for each, which errs high.
   */
  private Map<String, Long> requestsOf(Footprint pod) {
    if (pod.volumeClaims().isEmpty()) {
      return pod.requests();
    }
    Map<String, Long> requests = new HashMap<>(pod.requests());
    volumesOf(pod)
        .filter(volume -> !volume.driver().isEmpty())
        .forEach(
            volume -> requests.merge(ClusterDetails.CSI_DRIVER + volume.driver(), 1L, Long::sum));
    return requests;
  }

  private Stream<Volume> volumesOf(Footprint pod) {
    return claimsOf(pod).stream().flatMap(claim -> Stream.ofNullable(details.volumes().get(claim)));
  }

  private static List<String> claimsOf(Footprint pod) {
    return pod.volumeClaims().isEmpty()
        ? List.of()
        : pod.volumeClaims().stream().map(name -> pod.namespace() + "/" + name).distinct().toList();
  }
}
