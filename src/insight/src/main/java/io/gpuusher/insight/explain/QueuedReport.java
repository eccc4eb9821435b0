package io.gpuusher.insight.explain;

import io.gpuusher.core.filter.FlavorOptions;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.scheduling.NodeScores.Scored;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.Verdict;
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
    return nodes.stream()
        .map(
            it ->
                it.verdict().fitsWhenEmpty()
                        && flavors.stream().noneMatch(f -> f.matches(it.node().node().labels()))
                    ? new Scored(it.node(), outside, 0, "")
                    : it)
        .sorted(Scored.RANK)
        .toList();
  }
}
