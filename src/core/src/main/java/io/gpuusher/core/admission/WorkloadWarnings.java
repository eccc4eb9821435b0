package io.gpuusher.core.admission;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.filter.Advice;
import io.gpuusher.core.filter.Advisor;
import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.filter.PoolGrowth;
import io.gpuusher.core.filter.Replicas;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.verdict.Verdict;
import java.util.List;
import java.util.stream.Stream;

/**
 * Tells whoever applies a workload what will keep its pods from running. The nodes are judged as if
 * they were empty, because waiting for room is normal and needs no warning.
 */
public final class WorkloadWarnings {
  private static final int MAX_ERRORS = 3;

  private WorkloadWarnings() {}

  /**
   * Returns the warnings for a workload, given the {@code decision} that a pod of its template
   * would get.
   */
  public static List<Warning> of(Pod template, int replicas, Decision decision, Fleet fleet) {
    if (decision instanceof Decision.Denied denied) {
      return denied.errors().stream()
          .limit(MAX_ERRORS)
          .map(error -> Warning.of("its pods will be denied: " + error))
          .toList();
    }
    return decision instanceof Decision.Admitted admitted
        ? Stream.concat(
                admitted.typedWarnings().stream(), further(template, replicas, admitted, fleet))
            .toList()
        : List.of();
  }

  /** Returns the warnings that a single pod of the template does not get. */
  private static Stream<Warning> further(
      Pod template, int stated, Decision.Admitted decision, Fleet fleet) {
    Mutation mutation = decision.mutation();
    var filter = new NodeFilter();
    var admitted = mutation.admitted(template, fleet);
    PodInfo pod = PodInfo.of(fleet, admitted);
    // Admission does not judge a pod in audit, but the author of a workload should still learn that
    // it cannot run. In the other modes, admission has already said so.
    Mode mode = mutation.needs().mode();
    if (mode == Mode.AUDIT) {
      Diagnosis diagnosis = Diagnosis.of(admitted, fleet, filter);
      List<Advice> advice = requireNonNull(diagnosis.advisor()).forPod();
      if (!advice.isEmpty() && diagnosis.pools().isEmpty()) {
        boolean scheduled = diagnosis.nodes(Verdict::fitsWhenEmpty) > 0;
        return FitWarnings.advised(
            scheduled ? FitWarnings.LIKELY_TO_FAIL : FitWarnings.NO_NODE_FITS, advice, mode);
      }
    }
    int wanted = Replicas.wanted(template, stated, fleet);
    Replicas replicas =
        Replicas.on(
            fleet
                .gpuNodes()
                .filter(it -> filter.fitsWhenEmpty(pod, it, fleet))
                .map(it -> NodeState.empty(it.node())),
            pod,
            Math.max(1, wanted),
            filter);
    if (replicas.allFit()
        || replicas.fitting() == 0
        || !PoolGrowth.poolsFor(admitted, fleet, filter).isEmpty()) {
      return Stream.empty();
    }
    Advisor advisor = requireNonNull(Diagnosis.of(admitted, fleet, filter).advisor());
    String fix = replicas.wantFewer(template) + (template.isOfDaemonSet() ? "" : ", or add nodes");
    return Stream.concat(
        Stream.of(
            Warning.of(
                "fits only in part: even when empty, the nodes have "
                    + replicas.describe(template)
                    + ". Fix: "
                    + fix)),
        FitWarnings.advised("no other node fits", advisor.forRefusedNodes(), mode).limit(1));
  }
}
