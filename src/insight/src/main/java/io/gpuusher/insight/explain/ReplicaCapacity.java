package io.gpuusher.insight.explain;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.filter.Replicas;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.NodeScores.Scored;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.Verdict;
import io.gpuusher.insight.manifest.GpuQuota;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * How many of a template's pods the nodes and the API server would take.
 *
 * @param obstacle why the API server would reject some; else empty
 */
record ReplicaCapacity(Replicas replicas, String obstacle) {
  /** {@code admitted} is the {@code template} as it leaves admission. */
  static ReplicaCapacity of(
      Question question, Pod template, PodInfo admitted, List<Scored> nodes, Fleet fleet) {
    int wanted = Replicas.wanted(template, question.replicas(), fleet);
    Optional<String> missing = Cautions.missingClass(template, fleet, question.comingClasses());
    if (missing.isPresent()) {
      return new ReplicaCapacity(new Replicas(wanted, 0), missing.get());
    }
    int all = (int) Math.min(Integer.MAX_VALUE, (long) question.alongside() + wanted);
    long fitting =
        Replicas.on(
                nodes.stream()
                    .filter(Scored::fits)
                    .map(
                        it ->
                            question.ignoreBusy() ? NodeState.empty(it.node().node()) : it.node()),
                admitted,
                all,
                new NodeFilter())
            .fitting();
    Optional<GpuQuota> quota =
        question.quotas().stream()
            .filter(it -> it.binds(template) && it.allows(template) < all)
            .min(Comparator.comparingLong(it -> it.allows(template)));
    long allowed = Math.min(fitting, quota.map(it -> it.allows(template)).orElse(fitting));
    return new ReplicaCapacity(
        new Replicas(wanted, (int) Math.max(0, allowed - question.alongside())),
        quota.map(GpuQuota::describe).orElse(""));
  }

  /** The nodes that are only full fit, after those that are not. */
  static List<Scored> ignoringBusy(List<Scored> nodes) {
    return nodes.stream()
        .map(
            it ->
                isOnlyFull(it)
                    ? new Scored(
                        it.node(),
                        new Verdict(
                            it.verdict().reasons().stream()
                                .filter(reason -> reason.effect() != Effect.WAITS)
                                .toList()),
                        0,
                        "")
                    : it)
        .sorted(Scored.RANK)
        .toList();
  }

  private static boolean isOnlyFull(Scored node) {
    return !node.fits()
        && node.verdict().fitsWhenEmpty()
        && !node.node().node().cordoned()
        && node.verdict().reasons().stream()
            .noneMatch(it -> it.code().equals(ReasonCode.SCHEDULER_WAITS));
  }
}
