package io.gpuusher.insight.explain;

import io.gpuusher.core.filter.FlavorOptions;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.scheduling.NodeScores.Scored;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What Kueue's flavors change in the report of a workload that is submitted to a queue. */
record QueuedReport(Optional<FlavorOptions> options) {
  /** {@code admitted} is the pod with the affinity that the webhook gives it. */
  static QueuedReport of(TrackedPod admitted, Fleet fleet) {
    return new QueuedReport(
        FlavorOptions.of(admitted, fleet).filter(it -> admitted.needs().enforced()));
  }

  /** Returns a line for each flavor that the pod is kept from, with the reason. */
  List<String> excludedFlavors() {
    return options.stream()
        .flatMap(
            flavors ->
                flavors.all().stream()
                    .filter(flavors::isUnwanted)
                    .filter(
                        it -> flavors.open().noneMatch(open -> open.flavor().equals(it.flavor()))))
        .map(it -> "Kueue will not choose " + it.describe())
        .toList();
  }

  /** Refuses the nodes that fit, but belong to no flavor that Kueue could choose for the pod. */
  List<Scored> withinQueue(List<Scored> nodes) {
    Optional<String> queue = options.flatMap(FlavorOptions::queueName);
    if (queue.isEmpty()) {
      return nodes;
    }
    var flavors = options.orElseThrow().open().map(it -> it.flavor()).toList();
    Verdict outside =
        Verdict.of(
            Reason.refusal(
                ReasonCode.unfit("NotInQueue"),
                "runs only in the flavors of " + queue.get(),
                "labels of no flavor that Kueue could choose there",
                "submit it to another queue, or give this queue a flavor for these nodes"));
    List<Scored> judged = new ArrayList<>();
    for (Scored node : nodes) {
      boolean inQueue = flavors.stream().anyMatch(it -> it.matches(node.node().node().labels()));
      Optional<Verdict> refusal =
          node.verdict().fitsWhenEmpty()
              ? Optional.of(outside).filter(it -> !inQueue)
              : doubtBehindAffinity(node);
      judged.add(refusal.map(it -> new Scored(node.node(), it, 0, "")).orElse(node));
    }
    judged.sort(Scored.RANK);
    return judged;
  }

  /** Where only the affinity for Kueue refuses a node, the doubt behind it is the real reason. */
  private static Optional<Verdict> doubtBehindAffinity(Scored node) {
    boolean onlyOurAffinity =
        node.verdict().decisive().stream()
            .allMatch(it -> it.code().equals(ReasonCode.unfit("NodeAffinityMismatch")));
    return node.verdict().doubts().stream()
        .filter(it -> onlyOurAffinity && it.effect() == Effect.HIGH_DOUBT)
        .findFirst()
        .map(doubt -> Verdict.of(doubt.with(Effect.REFUSES)));
  }
}
