package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.ReasonCode.Distance;
import io.gpuusher.core.verdict.Verdict;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sums up one pod's verdicts on many nodes, for warnings, Events, the commands and the console.
 *
 * @param groups the nodes grouped by verdict. Those nearest to fitting come first, and among equals
 *     the largest group.
 * @param pools the pools from which Karpenter would add a node; empty if some node fits now
 * @param obstacle what keeps an autoscaler from adding a node; empty if nothing is known to
 * @param advisor finds the fix on demand; null for a diagnosis that was made of verdicts alone
 */
public record Diagnosis(
    List<Group> groups, List<String> pools, String obstacle, @Nullable Advisor advisor) {
  /** A number of nodes that have the same decisive reasons. Nodes that fit have none. */
  public record Group(Verdict verdict, int nodes) {}

  /** A reason, and the number of nodes that gave it. */
  public record Count(Reason reason, int nodes) {
    public String message() {
      return reason.message(nodes);
    }

    /** Returns the message, followed by the reason's code. */
    @Override
    public String toString() {
      return message() + " [" + reason.code() + "]";
    }
  }

  /** All the ways in which nodes miss one need, as a clause that states the need only once. */
  public record Problem(ReasonCode code, String statement) {
    /** Merges the counts that are about the same need, and keeps their order. */
    public static List<Problem> of(List<Count> counts) {
      Map<List<Object>, Problem> merged = new LinkedHashMap<>();
      for (Count count : counts) {
        Reason reason = count.reason();
        String more = "; " + Phrases.having(count.nodes(), "node") + " " + reason.found();
        merged.merge(
            List.of(reason.code(), reason.need()),
            new Problem(reason.code(), reason.statement(count.nodes())),
            (first, next) -> new Problem(first.code(), first.statement() + more));
      }
      return List.copyOf(merged.values());
    }

    @Override
    public String toString() {
      return statement + " [" + code + "]";
    }
  }

  /**
   * Diagnoses the pod on the nodes that its author had in mind: the GPU nodes that it selects, or
   * all GPU nodes if it selects none.
   */
  public static Diagnosis of(TrackedPod tracked, Fleet fleet, NodeFilter filter) {
    PodInfo pod = PodInfo.of(fleet, tracked);
    var advisor = new Advisor(tracked.pod(), tracked.needs());
    Map<Verdict, Integer> distinct = new LinkedHashMap<>();
    for (NodeFilter.Judged judged : filter.checkAllDecisively(pod, fleet)) {
      if (judged.first().node().isGpuNode()) {
        advisor.add(judged.first().node(), judged.verdict(), judged.nodes().size());
        distinct.merge(judged.verdict(), judged.nodes().size(), Integer::sum);
      }
    }
    List<Group> all = groupsOf(distinct);
    Distance limit =
        all.stream().anyMatch(it -> it.verdict().distance().compareTo(Distance.NOT_SELECTED) < 0)
            ? Distance.NOT_SELECTED
            : Distance.UNRELATED;
    return new Diagnosis(
        all.stream().filter(it -> it.verdict().distance().compareTo(limit) < 0).toList(),
        all.stream().anyMatch(it -> it.verdict().fitsNow())
            ? List.of()
            : PoolGrowth.poolsFor(tracked, fleet, filter),
        PoolGrowth.obstacle(tracked, fleet, filter).orElse(""),
        advisor);
  }

  public static Diagnosis of(Stream<Verdict> verdicts) {
    Map<Verdict, Integer> distinct = new LinkedHashMap<>();
    verdicts.forEach(verdict -> distinct.merge(verdict, 1, Integer::sum));
    return new Diagnosis(groupsOf(distinct), List.of(), "", null);
  }

  private static List<Group> groupsOf(Map<Verdict, Integer> nodesByVerdict) {
    Map<Verdict, Integer> decisive = new LinkedHashMap<>();
    nodesByVerdict.forEach(
        (verdict, nodes) -> decisive.merge(new Verdict(verdict.decisive()), nodes, Integer::sum));
    return decisive.entrySet().stream()
        .map(it -> new Group(it.getKey(), it.getValue()))
        .sorted(
            Comparator.<Group, Distance>comparing(it -> it.verdict().distance())
                .thenComparingInt(it -> it.verdict().reasons().size())
                .thenComparingInt(it -> -it.nodes()))
        .toList();
  }

  public int nodes(Predicate<Verdict> which) {
    return groups.stream().filter(it -> which.test(it.verdict())).mapToInt(Group::nodes).sum();
  }

  /** Returns the matching reasons, beginning with the one that most nodes gave. */
  public List<Count> reasons(Predicate<Reason> which) {
    Map<Reason, Integer> counts = new HashMap<>();
    groups.forEach(
        group ->
            group.verdict().reasons().stream()
                .filter(which)
                .forEach(it -> counts.merge(it, group.nodes(), Integer::sum)));
    return counts.entrySet().stream()
        .map(it -> new Count(it.getKey(), it.getValue()))
        .sorted(Comparator.comparingInt(Count::nodes).reversed().thenComparing(Count::message))
        .toList();
  }

  public List<Count> refusals() {
    return reasons(it -> it.effect() == Effect.REFUSES);
  }

  /** Returns the smallest change that would open some of the refused nodes to the pod. */
  public Optional<String> fix() {
    if (!pools.isEmpty()) {
      return Optional.of("wait: " + PoolGrowth.describe(pools));
    }
    return Optional.ofNullable(advisor)
        .flatMap(it -> Advice.fixOf(it.forRefusedNodes()))
        .map(fix -> Phrases.sentences(fix, obstacle.isEmpty() ? "" : "Note that " + obstacle));
  }
}
