package io.gpuusher.insight.doctor;

import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PoolGrowth;
import io.gpuusher.core.filter.Replicas;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.MissingClaims;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.verdict.Verdict;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import io.gpuusher.insight.report.UnattendedPods;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The doctor's check for pending pods that will not be scheduled when GPUs become free: their
 * scheduler is not running, their claim is missing, or no existing node fits them.
 */
record StuckPods(Fleet fleet, FindingCollector findings) {

  /**
   * Runs the check. {@code ourScheduler} is the scheduler that the webhook routes pods to, or empty
   * if routing is off.
   */
  void check(String ourScheduler, Instant now) {
    if (!fleet.cluster().schedulerAlive()
        && fleet.waiting().stream()
            .noneMatch(it -> it.pod().spec().scheduler().equals(ourScheduler))) {
      findings.add(
          Finding.of(
              Code.SCHEDULER_GONE,
              Severity.ERROR,
              "the scheduler "
                  + ourScheduler
                  + " does not hold its Lease, so new GPU pods go to the default one",
              "see the pods and the log of the release's scheduler Deployment",
              List.of()));
    }
    for (TrackedPod tracked : fleet.waiting()) {
      Pod pod = tracked.pod();
      String scheduler = pod.spec().scheduler();
      boolean leaseExpired = scheduler.equals(ourScheduler) && !fleet.cluster().schedulerAlive();
      if (leaseExpired || UnattendedPods.isUnattended(pod, now)) {
        findings.add(
            Code.SCHEDULER_GONE,
            Severity.ERROR,
            pod,
            "been waiting for the scheduler "
                + scheduler
                + (leaseExpired ? ", whose Lease has expired" : ", which has given no answer"),
            "start that scheduler, or create the pods again: a pod's schedulerName cannot change");
      }
    }
    MissingClaims.in(fleet)
        .forEach(
            it ->
                findings.add(
                    Code.CLAIM_MISSING,
                    Severity.ERROR,
                    it.pod(),
                    it.describe(),
                    MissingClaims.FIX));
    var filter = new NodeFilter();
    for (List<TrackedPod> alike : alike(fleet.waiting(), fleet)) {
      if (Replicas.noNodeFits(alike.get(0), fleet, filter)) {
        findings.add(stuck(alike, Diagnosis.of(alike.get(0), fleet, filter)));
      } else if (!fleet.cluster().pools().isEmpty()) {
        awaitingPools(alike, Diagnosis.of(alike.get(0), fleet, filter));
      }
    }
  }

  private void awaitingPools(List<TrackedPod> pods, Diagnosis diagnosis) {
    if (diagnosis.nodes(Verdict::fitsWhenEmpty) == 0) {
      findings.add(
          Finding.of(
              Code.POD_AWAITS_NEW_NODE,
              Severity.NOTE,
              "no node fits "
                  + Phrases.count(pods.size(), "waiting pod")
                  + " yet, and "
                  + PoolGrowth.describe(diagnosis.pools()),
              "if none comes, see the pods' Events and kubectl get nodeclaims",
              keys(pods)));
    }
  }

  /**
   * Groups the pods that get the same verdict from every node, so that each group is judged only
   * once.
   */
  static Collection<List<TrackedPod>> alike(Collection<TrackedPod> pods, Fleet fleet) {
    return pods.stream()
        .collect(Collectors.groupingBy(it -> it.equivalenceKey(fleet.cluster())))
        .values();
  }

  static List<String> keys(List<TrackedPod> pods) {
    return pods.stream().map(tracked -> tracked.pod().key()).toList();
  }

  private static Finding stuck(List<TrackedPod> pods, Diagnosis diagnosis) {

    return Finding.of(
            Code.POD_FITS_NOWHERE,
            Severity.ERROR,
            "no node fits "
                + Phrases.count(pods.size(), "waiting pod")
                + ", however many GPUs come free",
            diagnosis.fix().orElse("add a GPU node"),
            keys(pods))
        .because(RefusalCounts.lines(diagnosis.refusals()));
  }
}
