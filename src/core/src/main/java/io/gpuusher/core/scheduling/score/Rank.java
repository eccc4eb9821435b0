package io.gpuusher.core.scheduling.score;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.topology.Forecast;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.Taint;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.core.scheduling.cache.NodeClass;
import io.gpuusher.core.scheduling.packing.FreeCapacity;
import io.gpuusher.core.verdict.Doubts;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Verdict;
import java.util.List;

/**
 * How good a class of nodes is for one pod. A better rank sorts first.
 *
 * <p>The criteria are, in order: the doubts that the pod will run there, the links between its
 * GPUs, nearness to the pod's group, not sharing a node with all other replicas of its workload,
 * sparing {@link WholeBoards}, and the packing loss. The first three make up the rank's
 * <em>tier</em>. Usher gives up a better rank for the pod's own preferences, or to avoid another
 * scheduler, only within a tier.
 */
final class Rank implements Comparable<Rank> {
  /**
   * Link quality is rounded to this many steps, so that a tiny difference leaves the choice to the
   * later criteria.
   */
  private static final int LINK_STEPS = 40;

  private static final List<Effect> DOUBTS =
      List.of(Effect.LOW_DOUBT, Effect.MEDIUM_DOUBT, Effect.HIGH_DOUBT);

  /** The level of doubt, which is 0 for a node that is known to fit; see {@link #doubtOf}. */
  final int doubt;

  private final Doubts doubts;
  private final int links;
  private final GroupRank groupRank;
  private final boolean hasAllReplicas;
  private final long loss;
  private final long freeGpus;
  private final long worth;
  private final long freeCpuMilli;

  /**
   * Set by {@link WholeBoards} if the pod would break into a free 8-GPU board while a lesser node
   * has room.
   */
  boolean opensBoardNeedlessly;

  int score;

  Rank(PodInfo request, NodeClass.Key nodes, Verdict verdict, long loss) {
    FreeCapacity capacity = nodes.capacity();
    GpuFacts facts = nodes.facts();
    this.doubt = doubtOf(request, nodes, verdict);
    this.doubts = new Doubts(verdict);
    this.links = (int) Math.round(LINK_STEPS * linkQuality(request, facts, capacity));
    this.groupRank = GroupRank.NONE;
    this.hasAllReplicas = false;
    // A node that seems full ranks last in packing. The scheduler offers such a node only if
    // Usher's snapshot or its expected pods are wrong.
    this.loss = request.copiesIn(capacity.free()) > 0 ? loss : Long.MAX_VALUE;
    this.freeGpus = capacity.free().gpus(request.resource());
    this.worth = worthOf(facts);
    this.freeCpuMilli = capacity.free().cpuMilli();
  }

  Rank(Rank base, GroupRank groupRank, boolean hasAllReplicas) {
    this.hasAllReplicas = hasAllReplicas;
    this.doubt = base.doubt;
    this.doubts = base.doubts;
    this.links = base.links;
    this.groupRank = groupRank;
    this.opensBoardNeedlessly = base.opensBoardNeedlessly;
    this.loss = base.loss;
    this.freeGpus = base.freeGpus;
    this.worth = base.worth;
    this.freeCpuMilli = base.freeCpuMilli;
  }

  /** Compares only the tiers: doubts, links and nearness to the group. */
  int compareTier(Rank other) {
    if (doubt != other.doubt) {
      return Integer.compare(doubt, other.doubt);
    }
    int byDoubts = doubts.compareTo(other.doubts);
    if (byDoubts != 0) {
      return byDoubts;
    }
    return links != other.links
        ? Integer.compare(other.links, links)
        : groupRank.compareTo(other.groupRank);
  }

  /**
   * Compares all criteria. Among equal packing losses the fuller node wins, and then the less
   * capable GPU.
   */
  @Override
  public int compareTo(Rank other) {
    int order = compareTier(other);
    order = order != 0 ? order : Boolean.compare(hasAllReplicas, other.hasAllReplicas);
    order = order != 0 ? order : Boolean.compare(opensBoardNeedlessly, other.opensBoardNeedlessly);
    order = order != 0 ? order : Long.compare(loss, other.loss);
    order = order != 0 ? order : Long.compare(freeGpus, other.freeGpus);
    order = order != 0 ? order : Long.compare(worth, other.worth);
    return order != 0 ? order : Long.compare(freeCpuMilli, other.freeCpuMilli);
  }

  /**
   * Returns the level of doubt: first the nodes with no, low, medium and high doubt, then the same
   * with a PreferNoSchedule taint, and last the unfit nodes that only the mode {@code warn} lets
   * pass. The taint must count here, since Usher's scores would otherwise outvote the scheduler's
   * own.
   */
  private static int doubtOf(PodInfo request, NodeClass.Key nodes, Verdict verdict) {
    if (!verdict.isMilderThan(Effect.UNENFORCED)) {
      return 2 * DOUBTS.size() + (verdict.provenUnfit() ? 3 : 2);
    }
    List<Toleration> own = request.pod().spec().constraints().tolerations();
    boolean shunned = false;
    for (Taint taint : nodes.softTaints()) {
      shunned |= own.stream().noneMatch(toleration -> toleration.tolerates(taint));
    }
    int level = 0;
    for (Effect doubt : DOUBTS) {
      level += verdict.isMilderThan(doubt) ? 0 : 1;
    }
    return (shunned ? DOUBTS.size() + 1 : 0) + level;
  }

  private static double linkQuality(PodInfo request, GpuFacts facts, FreeCapacity capacity) {
    if (request.gpus() < 2) {
      return 1;
    }
    return capacity.links() == null || !request.asksWholeCards(facts)
        ? Forecast.UNKNOWN_QUALITY
        : capacity.links().forecast(capacity.gpus(), request.claims()).quality();
  }

  /**
   * Returns a number that orders GPUs by compute capability, and then by memory. An unknown GPU
   * counts as the most valuable, since nothing says that it is cheap.
   */
  private static long worthOf(GpuFacts facts) {
    if (facts.capabilities().isEmpty()) {
      return Long.MAX_VALUE;
    }
    Capability capability = facts.capabilities().get(0);
    long memory = facts.memory() == null ? 0 : facts.memory().leastMiB();
    return ((10L * capability.major() + capability.minor()) << Integer.SIZE) + memory;
  }
}
