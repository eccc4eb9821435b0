package io.gpuusher.core.scheduling;

import io.gpuusher.core.filter.LinkRule;
import io.gpuusher.core.filter.Occupancy;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.topology.Forecaster;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.gpu.topology.LinkedSets;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.node.Resources;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds victims on one node whose eviction lets a pod's promise hold. The scheduler's own victims
 * free enough GPUs, but perhaps not GPUs that are linked to each other.
 */
final class VictimSwap {
  private static final int MAX_SETS = 256;

  /**
   * Orders sets of victims much as the scheduler does: by their highest priority, then by the
   * number of pods, then by their GPUs.
   */
  private static final Comparator<Set<TrackedPod>> CHEAPEST =
      Comparator.<Set<TrackedPod>>comparingInt(
              pods -> pods.stream().mapToInt(VictimSwap::priority).max().orElse(0))
          .thenComparingInt(Set::size)
          .thenComparingLong(
              pods -> pods.stream().mapToLong(it -> it.pod().demand().total()).sum());

  private final PodInfo request;
  private final NodeState state;
  private final Forecaster links;
  private final List<String> proposed;
  private final List<TrackedPod> proposedHolders;

  /**
   * Prepares the search on one node.
   *
   * @param proposed the UIDs of the scheduler's victims there
   */
  VictimSwap(PodInfo request, NodeState state, Forecaster links, List<String> proposed) {
    this.request = request;
    this.state = state;
    this.links = links;
    this.proposed = proposed;
    this.proposedHolders = state.pods().stream().filter(it -> proposed.contains(it.uid())).toList();
  }

  /**
   * Returns the UIDs of the cheapest victims that keep the promise, or nothing if there are none.
   * Proposed victims that hold no GPU stay on the list, because the scheduler chose them for
   * another resource or constraint.
   */
  Optional<List<String>> victims(Interconnect need) {
    if (keepsPromise(proposed)) {
      return Optional.of(proposed);
    }
    List<String> others = new ArrayList<>(proposed);
    others.removeAll(uids(proposedHolders));
    return Stream.concat(holdersOfLinkedSets(need), lowestPriorities())
        .filter(pods -> pods.stream().allMatch(this::mayEvict))
        .map(this::toppedUp)
        .filter(pods -> !pods.isEmpty() && keepsPromise(uids(pods)))
        .min(CHEAPEST)
        .map(pods -> Stream.concat(uids(pods).stream(), others.stream()).toList());
  }

  private Stream<List<TrackedPod>> holdersOfLinkedSets(Interconnect need) {
    Topology board = links.board();
    return new LinkedSets(board, need)
        .among(board.all(), request.gpus(), MAX_SETS).stream()
            .map(
                set ->
                    state.pods().stream()
                        .filter(it -> (Occupancy.devicesOf(it.pod(), state.node()) & set) != 0)
                        .toList());
  }

  /**
   * Returns ever longer lists of the node's pods, lowest priority first. If no agent reports which
   * pod holds which GPU, only evicting more pods makes a linked set certain.
   */
  private Stream<List<TrackedPod>> lowestPriorities() {
    List<TrackedPod> pods =
        state.pods().stream().sorted(Comparator.comparingInt(VictimSwap::priority)).toList();
    return IntStream.rangeClosed(1, pods.size()).mapToObj(count -> pods.subList(0, count));
  }

  /**
   * Adds proposed victims back until the pod has the CPU and memory that the scheduler's choice
   * would have freed for it. All are added back if the pod has a required affinity or spread, which
   * they may be violating.
   */
  private Set<TrackedPod> toppedUp(List<TrackedPod> swapped) {
    Set<TrackedPod> pods = new LinkedHashSet<>(swapped);
    Resources withProposed = Occupancy.without(state, proposed).free();
    long cpu = Math.min(request.amounts().cpuMilli(), withProposed.cpuMilli());
    long memory = Math.min(request.amounts().memoryBytes(), withProposed.memoryBytes());
    for (TrackedPod victim : proposedHolders) {
      Resources free = Occupancy.without(state, uids(pods)).free();
      if (free.cpuMilli() < cpu
          || free.memoryBytes() < memory
          || request.pod().spec().constraints().dependsOnOtherPods()) {
        pods.add(victim);
      }
    }
    return pods;
  }

  private boolean keepsPromise(List<String> victims) {
    Occupancy after = Occupancy.of(Occupancy.without(state, victims), links);
    return after.free().count() >= request.gpus() && LinkRule.holds(request, after, 0);
  }

  private boolean mayEvict(TrackedPod pod) {
    return priority(pod) < request.pod().spec().priority() && !pod.pod().isMirror();
  }

  private static int priority(TrackedPod pod) {
    return pod.pod().spec().priority();
  }

  private static List<String> uids(Collection<TrackedPod> pods) {
    return pods.stream().map(TrackedPod::uid).toList();
  }
}
