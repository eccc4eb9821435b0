package io.gpuusher.core.scheduling;

import io.gpuusher.core.filter.LinkRule;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.scheduling.cache.NodeInfo;
import io.gpuusher.core.scheduling.score.Ranking;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The last steps of {@link Placement#filter}, once some nodes have passed: narrowing the result to
 * the best of them, and recording the pod as in flight.
 */
final class FilterNarrowing {
  private final SchedulerCache cache;
  private final PodInfo request;
  private final Candidates candidates;
  private final List<NodeInfo> nodeInfos;
  private final FilterResult filtered;
  private int[] positions;

  FilterNarrowing(
      SchedulerCache cache,
      PodInfo request,
      Candidates candidates,
      List<NodeInfo> nodeInfos,
      FilterResult filtered) {
    this.cache = cache;
    this.request = request;
    this.candidates = candidates;
    this.nodeInfos = nodeInfos;
    this.filtered = filtered;
    this.positions = filtered.passedPositions();
  }

  /**
   * Drops passed nodes for two reasons. First, a shortlist keeps only the best nodes. Second, a
   * promise that depends on which GPUs are free needs its node reserved, and only one node is
   * reserved for a pod. So if the best node needs a reservation, it alone is kept, and otherwise
   * only the nodes that need none.
   */
  void narrow(int shortlist, CycleState cycle) {
    int[] passed = positions;
    boolean shorten =
        shortlist > 0
            && passed.length > shortlist
            && request.enforced()
            && !request.hasPreferences();
    boolean reserve =
        request.promise() != null && Arrays.stream(passed).anyMatch(this::needsReserving);
    if (passed.length == 1 || !(shorten || reserve)) {
      return;
    }
    Ranking ranking = cycle.rank(Arrays.stream(passed).mapToObj(nodeInfos::get).toList());
    int winner = passed[ranking.winner()];
    IntStream kept =
        shorten
            ? ranking.best(shortlist).stream().mapToInt(at -> passed[at])
            : Arrays.stream(passed);
    filtered.keepOnly(
        needsReserving(winner) ? IntStream.of(winner) : kept.filter(it -> !needsReserving(it)));
    positions = filtered.passedPositions();
  }

  void record(long now) {
    var uneven = new BitSet();
    for (int position : positions) {
      if (nodeInfos.get(position).hasUnevenLinks() && candidates.index(position) >= 0) {
        uneven.set(candidates.index(position));
      }
    }
    NodeInfo first = nodeInfos.get(positions[0]);
    cache.assumed.assume(
        request, now, cache.nodeInfos(), uneven, needsReserving(positions[0]) ? first : null);
    if (positions.length == 1) {
      // The scheduler does not call prioritize for a single node, so the pod's node is already
      // known.
      cache.assumed.expectUnscored(request, first, now);
    }
  }

  private boolean needsReserving(int position) {
    return LinkRule.dependsOnFreeGpus(request, nodeInfos.get(position).occupancy());
  }
}
