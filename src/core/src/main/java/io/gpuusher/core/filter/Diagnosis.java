package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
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

/**
 * Sums up one pod's verdicts on many nodes, for warnings, Events, the commands and the console.
 *
 * @param groups the nodes grouped by verdict. Those nearest to fitting come first, and among equals
 *     the largest group.
 * @param pools the pools from which Karpenter would add a node; empty if some node fits now
 * @param obstacle what keeps an autoscaler from adding a node; empty if nothing is known to
 */
public record Diagnosis(List<Group> groups, List<String> pools, String obstacle) {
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

  /**
   * Diagnoses the pod on the nodes that its author had in mind: the GPU nodes that it selects, or
   * all GPU nodes if it selects none.
   */
  public static Diagnosis of(TrackedPod tracked, Fleet fleet, NodeFilter filter) {
    PodInfo pod = PodInfo.of(fleet, tracked);
    List<Group> all = of(fleet.gpuNodes().map(node -> filter.check(pod, node, fleet))).groups();
    Distance limit =
        all.stream().anyMatch(it -> it.verdict().distance().compareTo(Distance.NOT_SELECTED) < 0)
            ? Distance.NOT_SELECTED
            : Distance.UNRELATED;
    return new Diagnosis(
        all.stream().filter(it -> it.verdict().distance().compareTo(limit) < 0).toList(),
        all.stream().anyMatch(it -> it.verdict().fitsNow())
            ? List.of()
            : PoolGrowth.poolsFor(tracked, fleet, filter),
        PoolGrowth.obstacle(tracked, fleet, filter).orElse(""));
  }

  public static Diagnosis of(Stream<Verdict> verdicts) {
    Map<Verdict, Integer> distinct = new LinkedHashMap<>();
    verdicts.forEach(verdict -> distinct.merge(verdict, 1, Integer::sum));
    Map<Verdict, Integer> decisive = new LinkedHashMap<>();
    distinct.forEach(
        (verdict, nodes) -> decisive.merge(new Verdict(verdict.decisive()), nodes, Integer::sum));
    return new Diagnosis(
        decisive.entrySet().stream()
            .map(it -> new Group(it.getKey(), it.getValue()))
            .sorted(
                Comparator.<Group, Distance>comparing(it -> it.verdict().distance())
                    .thenComparingInt(it -> it.verdict().reasons().size())
                    .thenComparingInt(it -> -it.nodes()))
            .toList(),
        List.of(),
        "");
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

  /**
   * Returns the advice that would make the nearest refused nodes fit. Advice to upgrade the driver
   * comes last, because a new driver is of no use on a card that fails for another reason too.
   */
  public Optional<String> fix() {
    if (!pools.isEmpty()) {
      return Optional.of("wait: " + PoolGrowth.describe(pools));
    }
    return groups.stream()
        .map(Group::verdict)
        .filter(it -> !it.fitsWhenEmpty())
        .findFirst()
        .flatMap(
            it ->
                it.reasons().stream()
                    .min(
                        Comparator.comparing(
                            reason -> reason.code().equals(ReasonCode.DRIVER_TOO_OLD))))
        .map(reason -> obstacle.isEmpty() ? reason.fix() : reason.fix() + "; " + obstacle);
  }
}
