package io.gpuusher.core.scheduling.score;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.scheduling.cache.NodeClass;
import io.gpuusher.core.scheduling.cache.NodeClassPrices;
import io.gpuusher.core.scheduling.cache.NodeInfo;
import io.gpuusher.core.verdict.Verdict;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Ranks a list of nodes for one pod, and scores them for the prioritize call. Nodes are addressed
 * by their position in that list.
 */
public final class Ranking {
  private final List<NodeInfo> nodeInfos;
  private final Rank[] ranks;
  private final List<Rank> distinct = new ArrayList<>();
  private final boolean decisive;
  private int winner;

  /**
   * Ranks the nodes.
   *
   * @param nodeInfos at least one node
   * @param replicas the node of all the pod's other replicas, if they share one
   */
  public Ranking(
      PodInfo request,
      List<NodeInfo> nodeInfos,
      Function<NodeClass, Verdict> verdicts,
      NodeClassPrices prices,
      @Nullable GroupAffinity group,
      @Nullable NodeInfo replicas) {
    this.nodeInfos = nodeInfos;
    this.ranks = new Rank[nodeInfos.size()];
    this.decisive = !request.hasPreferences();
    ToLongFunction<NodeClass> losses = prices.losses(request.amounts());
    var boards = new WholeBoards(request);
    var byClass = new IdentityHashMap<NodeClass, Rank>();
    for (int position = 0; position < ranks.length; position++) {
      NodeClass nodeClass = prices.classOf(nodeInfos.get(position));
      Rank rank = byClass.get(nodeClass);
      if (rank == null) {
        rank =
            new Rank(
                request, nodeClass.key(), verdicts.apply(nodeClass), losses.applyAsLong(nodeClass));
        byClass.put(nodeClass, rank);
        distinct.add(rank);
        boards.add(nodeClass.key(), rank);
      }
      ranks[position] = rank;
    }
    boards.spare();
    if (group != null || replicas != null) {
      relate(group, replicas);
    }
    for (int position = 1; position < ranks.length; position++) {
      winner = compare(position, winner) < 0 ? position : winner;
    }
  }

  /**
   * Returns a node's score from 0 to 10, once {@link #scored} has been called. Unless the pod has
   * preferences, nodes as good as the winner get 9, so that the scheduler breaks no tie at random
   * and Usher knows where the pod will go.
   */
  public int score(int position) {
    int score = ranks[position].score;
    return decisive && score == ScoreNormalizer.BEST && position != winner ? score - 1 : score;
  }

  /**
   * Returns whether the node is as good as the winner in doubts, links and nearness to the group.
   */
  public boolean isInBestTier(int position) {
    return ranks[position].compareTier(ranks[winner]) == 0;
  }

  public int winner() {
    return winner;
  }

  /** Returns the best of these positions, or empty if none of them is in the best tier. */
  public OptionalInt bestOf(BitSet positions) {
    return positions.stream()
        .filter(this::isInBestTier)
        .reduce((best, position) -> compare(position, best) < 0 ? position : best);
  }

  /** Returns false if the pod's own preferences are to choose among the best nodes. */
  public boolean isDecisive() {
    return decisive;
  }

  public Ranking scored(boolean alwaysPack) {
    if (decisive) {
      ScoreNormalizer.scoreAll(distinct);
    } else {
      ScoreNormalizer.scoreTiers(distinct, alwaysPack);
    }
    return this;
  }

  public List<Integer> best(int count) {
    if (count == 1) {
      return List.of(winner);
    }
    var best = new TreeSet<Integer>(this::compare);
    for (int position = 0; position < ranks.length; position++) {
      if (best.size() < count || compare(position, best.last()) < 0) {
        best.add(position);
        if (best.size() > count) {
          best.pollLast();
        }
      }
    }
    return List.copyOf(best);
  }

  /** Splits the ranks of nodes of one class by where the pod's group and replicas are. */
  private void relate(@Nullable GroupAffinity group, @Nullable NodeInfo replicas) {
    record Related(Rank rank, GroupRank groupRank, boolean hasAllReplicas) {}
    Map<Related, Rank> split = new HashMap<>();
    for (int position = 0; position < ranks.length; position++) {
      NodeInfo nodeInfo = nodeInfos.get(position);
      ranks[position] =
          split.computeIfAbsent(
              new Related(
                  ranks[position],
                  group == null ? GroupRank.NONE : group.rankOf(nodeInfo),
                  nodeInfo.equals(replicas)),
              it -> new Rank(it.rank(), it.groupRank(), it.hasAllReplicas()));
    }
    distinct.clear();
    distinct.addAll(split.values());
  }

  /**
   * Compares two nodes. The name breaks ties, so that every replica of Usher picks the same node.
   */
  private int compare(int position, int other) {
    int order = ranks[position] == ranks[other] ? 0 : ranks[position].compareTo(ranks[other]);
    return order != 0
        ? order
        : nodeInfos.get(position).name().compareTo(nodeInfos.get(other).name());
  }
}
