package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.AffinityPlan;
import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.filter.PoolGrowth;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.node.GpuModel;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.verdict.Doubts;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.ReasonCode.Distance;
import io.gpuusher.core.verdict.Verdict;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The last step of admission: it tells a pod's author, at creation, what will keep the mutated pod
 * from running.
 */
record FitWarnings(Pod pod, Mutation mutation, AffinityPlan plan, Fleet fleet, NodeFilter filter) {

  private static final int MAX_REASONS = 3;

  List<Warning> all() {
    List<Warning> warnings = new ArrayList<>();
    for (MinMemory need : mutation.needs().of(MinMemory.class)) {
      if (!need.isOfModel()) {
        binaryUnits(need.size()).map(Warning::of).ifPresent(warnings::add);
      }
    }
    placement().forEach(warnings::add);
    return warnings;
  }

  private Optional<String> binaryUnits(MemorySize size) {
    for (GpuModel model : fleet.catalogue().models()) {
      var meant = size.decimalThatFits(model.memoryMiB());
      if (meant.isPresent()) {
        return Optional.of(
            "min-gpu-memory "
                + size
                + " is more than the "
                + model.memoryMiB()
                + " MiB of one "
                + model.name()
                + "; write "
                + meant.get()
                + " to let it in");
      }
    }
    return Optional.empty();
  }

  private Stream<Warning> placement() {
    PodInfo info = mutation.infoOf(pod, fleet);
    if (fleet.gpuNodes().anyMatch(node -> isLikelyToRun(info, node))) {
      if (info.enforced()) {
        return Stream.empty();
      }
    } else {
      Optional<Reason> doubt = mildestHighDoubt(info);
      if (doubt.isPresent()) {
        return Stream.of(
                "the pod is likely to fail on every node that it fits: it " + doubt.get().need(),
                "the best of those nodes has "
                    + doubt.get().found()
                    + "; fix: "
                    + doubt.get().fix())
            .map(Warning::of);
      }
    }
    Diagnosis diagnosis = Diagnosis.of(info.tracked(), fleet, filter);
    if (diagnosis.nodes(Verdict::fitsWhenEmpty) > 0) {
      return reasons(
          "mode warn lets the pod go where enforce would not",
          diagnosis.reasons(it -> it.effect() == Effect.UNENFORCED));
    }
    if (!diagnosis.pools().isEmpty()) {
      return Stream.of(
          Warning.of("the pod needs a new node: " + PoolGrowth.describe(diagnosis.pools())));
    }
    if (pod.isBound() || pod.isOfDaemonSet()) {
      return reasons("the pod is tied to a node that does not fit", diagnosis.refusals());
    }
    String contradiction = "the pod's own selector or affinity contradicts its needs";
    if (plan.contradicts(pod.spec().constraints())
        && diagnosis.nodes(it -> it.distance() == Distance.UNFIT) == 0) {
      return mutation.needs().all().stream()
          .limit(MAX_REASONS)
          .map(need -> Warning.of(contradiction + ": " + need.describe()));
    }
    if (diagnosis.groups().isEmpty()) {
      return Stream.of(Warning.noNodeFits("there is no GPU node"));
    }
    boolean selectedUnfit =
        diagnosis.refusals().stream()
            .allMatch(it -> ReasonCode.OF_THE_EXTENDER.contains(it.reason().code()));
    boolean fitsElsewhere =
        fleet
            .gpuNodes()
            .anyMatch(
                it ->
                    !pod.spec().constraints().selects(it.name(), it.node().labels())
                        && it.node().allocatable().holds(info.amounts())
                        && filter.checkFacts(info.requirements(), it.node().facts()).fitsNow());
    return selectedUnfit && fitsElsewhere
        ? reasons(contradiction, diagnosis.refusals())
        : diagnosis.refusals().stream()
            .limit(MAX_REASONS)
            .map(count -> Warning.noNodeFits(count.toString()));
  }

  private boolean isLikelyToRun(PodInfo info, NodeState node) {
    return !filter.checkFacts(info.requirements(), node.node().facts()).hasHighDoubt()
        && filter.fitsWhenEmpty(info, node, fleet);
  }

  /**
   * Returns the high doubt about the node that comes closest to fitting. The result is empty if
   * {@code enforce} would refuse every node.
   */
  private Optional<Reason> mildestHighDoubt(PodInfo info) {
    return fleet
        .gpuNodes()
        .filter(node -> filter.fitsWhenEmpty(info, node, fleet))
        .map(node -> filter.checkFacts(info.requirements(), node.node().facts()))
        .filter(verdict -> verdict.objections().isEmpty())
        .min(Comparator.comparing(Doubts::new))
        .flatMap(verdict -> verdict.doubts().stream().max(Comparator.comparing(Reason::effect)));
  }

  private static Stream<Warning> reasons(String lead, List<Diagnosis.Count> counts) {
    return counts.stream().limit(MAX_REASONS).map(count -> Warning.of(lead + ": " + count));
  }
}
