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
 * How many replicas of a pod template could run, given the room on the nodes, the namespace's GPU
 * quotas and the pod's RuntimeClass.
 *
 * @param obstacle why the API server would reject some of the pods; empty if it would accept all
 */
record ReplicaCapacity(Replicas replicas, String obstacle) {
  /**
   * Counts the replicas. {@code template} is the pod as written, and {@code admitted} is the same
   * pod after admission.
   */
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
            .filter(it -> it.appliesTo(template) && it.allows(template) < all)
            .min(Comparator.comparingLong(it -> it.allows(template)));
    long allowed = Math.min(fitting, quota.map(it -> it.allows(template)).orElse(fitting));
    return new ReplicaCapacity(
        new Replicas(wanted, (int) Math.max(0, allowed - question.alongside())),
        quota.map(GpuQuota::describe).orElse(""));
  }

  /**
   * Implements {@code --ignore-busy}: a node whose only problem is that it is full becomes a
   * fitting node with a score of 0.
   */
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
