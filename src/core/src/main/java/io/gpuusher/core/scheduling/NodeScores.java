package io.gpuusher.core.scheduling;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.filter.LinkForecasts;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.topology.Link;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.scheduling.cache.NodeInfo;
import io.gpuusher.core.scheduling.score.Ranking;
import io.gpuusher.core.verdict.Verdict;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Computes every node's verdict and score as the extender would, for {@code usher explain} and the
 * console. Scoring a pod does not record it as in flight, so one instance serves any number of
 * pods. This class is not thread-safe.
 */
public final class NodeScores {
  /**
   * One node's verdict and score for one pod.
   *
   * @param score from 0 to 10; 0 for a node that does not fit now
   * @param link the weakest link that the pod's GPUs are likely to have on the node; empty without
   *     a forecast
   */
  public record Scored(NodeState node, Verdict verdict, int score, String link) {
    /**
     * Orders the nodes that fit by falling score, and then the others by how near they come to
     * fitting.
     */
    public static final Comparator<Scored> RANK =
        Comparator.<Scored, Boolean>comparing(it -> !it.fits())
            .thenComparingInt(it -> -it.score())
            .thenComparing(it -> it.verdict().distance())
            .thenComparingInt(it -> it.verdict().decisive().size());

    public String name() {
      return node.name();
    }

    public boolean fits() {
      return verdict.fitsNow();
    }
  }

  private final Fleet fleet;
  private final PlacementSettings settings;
  private final long nowMillis;
  private final SchedulerCache cache;
  private final LinkForecasts links = new LinkForecasts();

  public NodeScores(Fleet fleet, PlacementSettings settings, Instant now) {
    this.fleet = fleet;
    this.settings = settings;
    this.nowMillis = now.toEpochMilli();
    this.cache = new SchedulerCache(settings.groupLevels());
    cache.update(fleet, nowMillis);
  }

  /**
   * Returns all nodes in the order of {@link Scored#RANK}. {@code tracked} must be a GPU pod as the
   * webhook leaves it.
   */
  public List<Scored> of(TrackedPod tracked) {
    PodInfo pod = PodInfo.of(fleet, tracked);
    CycleState cycle = new CycleState(cache, fleet, pod, nowMillis);
    List<Scored> nodes = new ArrayList<>();
    Map<NodeInfo, Verdict> passed = new LinkedHashMap<>();
    var verdicts = new IdentityHashMap<NodeState, Verdict>(fleet.nodes().size());
    for (NodeFilter.Judged judged : cache.filter.checkAll(pod, fleet)) {
      judged.nodes().forEach(state -> verdicts.put(state, judged.verdict()));
    }
    for (NodeInfo nodeInfo : cache.nodeInfos()) {
      Verdict verdict = requireNonNull(verdicts.get(nodeInfo.state()));
      Rejection reserved =
          verdict.fitsNow() && !pod.pod().isBound() ? cycle.rejection(nodeInfo) : null;
      if (verdict.fitsNow() && reserved == null) {
        passed.put(nodeInfo, verdict);
      } else {
        nodes.add(
            new Scored(
                nodeInfo.state(),
                reserved == null ? verdict : verdict.and(reserved.refusals()),
                0,
                ""));
      }
    }
    List<NodeInfo> nodeInfos = List.copyOf(passed.keySet());
    Ranking ranking =
        nodeInfos.isEmpty()
                || tracked.needs().mode() == Mode.AUDIT
                || nodeInfos.get(0).state().holds(pod.uid())
            ? null
            : cycle.rank(nodeInfos).scored(settings.alwaysPack());
    for (int at = 0; at < nodeInfos.size(); at++) {
      NodeState state = nodeInfos.get(at).state();
      nodes.add(
          new Scored(
              state,
              requireNonNull(passed.get(nodeInfos.get(at))),
              ranking == null ? 0 : ranking.score(at),
              links.expected(state, pod.pod()).map(Link::toString).orElse("")));
    }
    return nodes.stream().sorted(Scored.RANK).toList();
  }
}
