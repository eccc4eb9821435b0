package io.gpuusher.insight.doctor;

import io.gpuusher.core.filter.FlavorOptions;
import io.gpuusher.core.filter.FlavorVerdict;
import io.gpuusher.core.filter.WrongFlavor;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import io.gpuusher.insight.manifest.Inventory;
import java.util.List;
import java.util.Optional;

/** Finds the workloads that Kueue has admitted, or may admit, to a flavor that does not fit. */
final class WrongFlavors {
  private WrongFlavors() {}

  static void checkWaitingPods(Fleet fleet, FindingCollector findings) {
    if (fleet.cluster().queues().flavors().isEmpty()) {
      return;
    }
    for (List<TrackedPod> alike : StuckPods.alike(fleet.waiting(), fleet)) {
      WrongFlavor.of(alike.get(0), fleet)
          .map(
              it ->
                  Finding.of(
                      Code.WRONG_FLAVOR,
                      Severity.ERROR,
                      it.message(),
                      it.fix(),
                      StuckPods.keys(alike)))
          .ifPresent(findings::add);
    }
  }

  /** Checks a Job that waits in its queue. {@code stored} is its template as Kueue reads it. */
  static Optional<Finding> checkQueuedJob(TrackedPod stored, Fleet fleet) {
    return FlavorOptions.of(stored, fleet)
        .filter(options -> options.queueName().isPresent())
        .flatMap(options -> finding(options, Inventory.nameOf(stored.pod())));
  }

  private static Optional<Finding> finding(FlavorOptions options, String job) {
    if (!options.hasPossibleFlavor()) {
      return Optional.of(
          Finding.of(
                  Code.WRONG_FLAVOR,
                  Severity.ERROR,
                  options.queueName().orElseThrow() + " has no flavor in which the Job can run",
                  "submit the Job to another queue, or give this queue a flavor that fits",
                  List.of(job))
              .because(describeUnwanted(options, options.all())));
    }
    List<String> open = describeUnwanted(options, options.open().toList());
    return open.isEmpty()
        ? Optional.empty()
        : Optional.of(
            Finding.of(
                    Code.WRONG_FLAVOR,
                    Severity.WARNING,
                    "the template of a queued Job lets Kueue choose a flavor that does not fit it",
                    "give the flavor nodeLabels that no other flavor has; then "
                        + WrongFlavor.CREATE_AGAIN,
                    List.of(job))
                .because(open));
  }

  private static List<String> describeUnwanted(FlavorOptions options, List<FlavorVerdict> flavors) {
    return flavors.stream().filter(options::isUnwanted).map(FlavorVerdict::describe).toList();
  }
}
