package io.gpuusher.core.scheduling.score;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.PodGroup;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.scheduling.cache.Domain;
import io.gpuusher.core.scheduling.cache.NodeInfo;
import io.gpuusher.core.scheduling.cache.RelatedPods;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Ranks nodes for one pod of a {@link PodGroup}: by their nearness to the group's other pods, and
 * by whether their {@link Domain} has room for the pods still to come.
 */
public final class GroupAffinity {
  private final PodInfo request;
  private final PodGroup group;
  private final Map<Domain, Integer> podsIn = new HashMap<>();

  /** The room in each domain, counted in pods like this one. */
  private final Map<Domain, Long> room = new HashMap<>();

  private final boolean alone;
  private final long toCome;

  /**
   * Counts the group's pods and the room in each domain of the candidates.
   *
   * @param unplaced tells whether a waiting pod is not yet in flight
   */
  public GroupAffinity(
      PodInfo request,
      PodGroup group,
      List<NodeInfo> candidates,
      RelatedPods related,
      Fleet fleet,
      Predicate<TrackedPod> unplaced) {
    this.request = request;
    this.group = group;
    Map<NodeInfo, Integer> placed = related.of(group.key());
    Map<String, TrackedPod> waiting =
        requireNonNullElse(fleet.waitingByGroup().get(group.key()), Map.of());
    long siblings =
        waiting.values().stream()
            .filter(unplaced.and(pod -> !pod.uid().equals(request.uid())))
            .count();
    this.toCome = Math.max(siblings + 1, group.size() - count(placed));
    this.alone = !group.several() && toCome == 1 && placed.isEmpty();
    placed.forEach(
        (nodeInfo, pods) ->
            domainsOf(nodeInfo).forEach(it -> podsIn.merge(it, pods, Integer::sum)));
    for (NodeInfo nodeInfo : candidates) {
      for (Domain domain : domainsOf(nodeInfo)) {
        room.merge(domain, request.copiesIn(nodeInfo.expectedFree()), Long::sum);
      }
    }
    if (!room.isEmpty()) {
      fleet
          .waitingByGroup()
          .forEach(
              (key, pods) -> {
                if (!key.equals(group.key()) && !related.of(key).isEmpty()) {
                  leaveRoomFor(pods.values().stream().filter(unplaced).toList(), related.of(key));
                }
              });
    }
  }

  GroupRank rankOf(NodeInfo nodeInfo) {
    List<Domain> domains = domainsOf(nodeInfo);
    if (domains.isEmpty()) {
      return GroupRank.NONE;
    }
    Optional<Domain> near = domains.stream().filter(podsIn::containsKey).findFirst();
    Optional<Domain> enough = domains.stream().filter(it -> roomIn(it) >= toCome).findFirst();
    Domain chosen = enough.orElse(nodeInfo.domains().get(0));
    boolean tightest = enough.isPresent() && group.size() > 0;
    // Only domains of the fabric are ordered by tightest fit. Among single nodes or GPU models with
    // room for the whole group, packing knows better which is scarce.
    return new GroupRank(
        near.map(Domain::level).orElse(GroupRank.NO_LEVEL),
        near.map(it -> podsIn.getOrDefault(it, 0)).orElse(0),
        enough.map(Domain::level).orElse(GroupRank.NO_LEVEL),
        tightest ? (chosen.isFabric() ? roomIn(chosen) : 0) : -roomIn(chosen),
        chosen.isFabric() ? chosen.name() : "");
  }

  /**
   * Returns the node's domains, nearest first. The node itself counts as the nearest, except for a
   * pod with preferences, which may want to be apart from its group's other pods. For a group's
   * only pod, just the fabric counts.
   */
  private List<Domain> domainsOf(NodeInfo nodeInfo) {
    if (alone) {
      return nodeInfo.domains().get(0).isFabric() ? nodeInfo.domains() : List.of();
    }
    if (request.hasPreferences()) {
      return nodeInfo.domains();
    }
    List<Domain> domains = new ArrayList<>(nodeInfo.domains());
    domains.add(0, Domain.ofNode(nodeInfo.name()));
    return domains;
  }

  /**
   * Subtracts the room that another group, which has already begun to fill a domain, needs there
   * for its remaining pods.
   */
  private void leaveRoomFor(List<TrackedPod> pods, Map<NodeInfo, Integer> nodeInfos) {
    if (pods.isEmpty()) {
      return;
    }
    long rest =
        Math.max(pods.size(), requireNonNull(PodGroup.of(pods.get(0))).size() - count(nodeInfos));
    long gpus = rest * PodInfo.bounded(pods.get(0).pod().demand().total());
    long copies = (gpus + request.gpus() - 1) / request.gpus();
    for (Domain domain : domainsOf(nodeInfos.keySet().iterator().next())) {
      room.computeIfPresent(domain, (it, left) -> Math.max(0, left - copies));
    }
  }

  private long roomIn(Domain domain) {
    return room.getOrDefault(domain, 0L);
  }

  private static int count(Map<NodeInfo, Integer> nodeInfos) {
    return nodeInfos.values().stream().mapToInt(Integer::intValue).sum();
  }
}
