package io.gpuusher.core.admission;

import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.filter.PoolGrowth;
import io.gpuusher.core.filter.Replicas;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Tells whoever applies a workload what will keep its pods from running. The nodes are judged as if
 * they were empty, because waiting for room is normal and needs no warning.
 */
public final class WorkloadWarnings {
  private static final int MAX_ERRORS = 3;
  private static final int MAX_LENGTH = 400;

  private WorkloadWarnings() {}

  /**
   * Returns the warnings for a workload, given the {@code decision} that a pod of its template
   * would get.
   */
  public static List<String> of(Pod template, int replicas, Decision decision, Fleet fleet) {
    Stream<String> warnings = Stream.empty();
    if (decision instanceof Decision.Denied denied) {
      warnings =
          denied.errors().stream().limit(MAX_ERRORS).map("its pods will be denied: "::concat);
    } else if (decision instanceof Decision.Admitted admitted) {
      warnings = admitted(template, replicas, admitted, fleet);
    }
    return warnings.map(it -> Text.plain(it, MAX_LENGTH)).toList();
  }

  private static Stream<String> admitted(
      Pod template, int stated, Decision.Admitted decision, Fleet fleet) {
    Mutation mutation = decision.mutation();
    var filter = new NodeFilter();
    var admitted = mutation.admitted(template, fleet);
    PodInfo pod = PodInfo.of(fleet, admitted);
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
    if (replicas.allFit() || !PoolGrowth.poolsFor(admitted, fleet, filter).isEmpty()) {
      return decision.warnings().stream();
    }
    Diagnosis diagnosis = Diagnosis.of(admitted, fleet, filter);
    Optional<Diagnosis.Count> nearest =
        diagnosis
            .fix()
            .flatMap(
                fix ->
                    diagnosis.refusals().stream()
                        .filter(it -> fix.startsWith(it.reason().fix()))
                        .findFirst());
    List<String> warnings = new ArrayList<>(decision.warnings());
    if (replicas.fitting() > 0) {
      warnings.add("fits only in part: even empty, the nodes have " + replicas.describe(template));
      nearest.ifPresent(count -> warnings.add("no other node fits: " + count));
      warnings.add("fix: ask for fewer pods, or " + diagnosis.fix().orElse("add a node"));
    } else if (nearest.isPresent()) {
      // A workload's warning gives only the reason to which the fix applies.
      List<String> noNode =
          decision.typedWarnings().stream()
              .filter(Warning::saysNoNodeFits)
              .map(Warning::bounded)
              .map(Warning::text)
              .toList();
      if (warnings.removeAll(noNode)) {
        warnings.add(Warning.noNodeFits(nearest.get().toString()).text());
      }
      warnings.add("fix: " + nearest.get().reason().fix());
    }
    return warnings.stream();
  }
}
