package io.gpuusher.core.admission;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.gpuusher.core.admission.affinity.AffinityPlan;
import io.gpuusher.core.filter.Advice;
import io.gpuusher.core.filter.Advisor;
import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.filter.PoolGrowth;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.node.GpuModel;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.ReasonCode.Distance;
import io.gpuusher.core.verdict.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The last step of admission: it tells a pod's author, at creation, what will keep the mutated pod
 * from running.
 */
record FitWarnings(Pod pod, Mutation mutation, AffinityPlan plan, Fleet fleet, NodeFilter filter) {

  static final String NO_NODE_FITS = "no node fits today";
  static final String LIKELY_TO_FAIL = "the pod is likely to fail on every node that it fits";

  private static final String NO_GPU_NODE =
      "there is no GPU node. Fix: add one, or check that NVIDIA's device plugin runs on those that exist";
  private static final String CONTRADICTION =
      "the pod's selector or affinity contradicts its needs";
  private static final String ENFORCE = "set " + Mode.KEY + ": enforce";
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
                + " to allow that GPU");
      }
    }
    return Optional.empty();
  }

  private Stream<Warning> placement() {
    PodInfo info = mutation.infoOf(pod, fleet);
    // Nearly every pod leaves here, before any message is built.
    if (info.enforced()
        && NodeFilter.representatives(info, fleet).anyMatch(node -> isLikelyToRun(info, node))) {
      return Stream.empty();
    }
    Diagnosis diagnosis = Diagnosis.of(info.tracked(), fleet, filter);
    Advisor advisor = requireNonNull(diagnosis.advisor());
    if (advisor.hasSuitableNode()) {
      return Diagnosis.Problem.of(diagnosis.reasons(it -> it.effect() == Effect.UNENFORCED))
          .stream()
          .limit(MAX_REASONS)
          .map(
              it ->
                  Warning.of(
                      after(unenforced(mutation.needs().mode()) + ": ", it + ". Fix: " + ENFORCE)));
    }
    if (diagnosis.nodes(Verdict::fitsWhenEmpty) > 0) {
      return advised(LIKELY_TO_FAIL, advisor.forPod(), mutation.needs().mode());
    }
    if (!diagnosis.pools().isEmpty()) {
      return Stream.of(
          Warning.of("the pod needs a new node: " + PoolGrowth.describe(diagnosis.pools())));
    }
    if (pod.isBound() || pod.isOfDaemonSet()) {
      return advised(
          "the pod is tied to a node that does not fit", advisor.forPod(), mutation.needs().mode());
    }
    if (plan.contradicts(pod.spec().constraints())
        && diagnosis.nodes(it -> it.distance() == Distance.UNFIT) == 0) {
      String needs =
          mutation.needs().all().stream()
              .limit(MAX_REASONS)
              .map(Need::describe)
              .collect(joining(" and "));
      return Stream.of(
          Warning.of(CONTRADICTION + ": it " + needs + ". Fix: select another kind of GPU"));
    }
    if (diagnosis.groups().isEmpty()) {
      return Stream.of(new Warning(NO_NODE_FITS + ": " + NO_GPU_NODE, true));
    }
    boolean selectedUnfit =
        diagnosis.nodes(it -> it.distance() == Distance.UNFIT) > 0
            && diagnosis.refusals().stream()
                .allMatch(it -> ReasonCode.OF_THE_EXTENDER.contains(it.reason().code()));
    return advised(
        selectedUnfit && advisor.suitsUnselectedNodes() ? CONTRADICTION : NO_NODE_FITS,
        advisor.forPod(),
        mutation.needs().mode());
  }

  private boolean isLikelyToRun(PodInfo info, NodeState node) {
    return !filter.checkFacts(info.requirements(), node.node().facts()).hasHighDoubt()
        && filter.fitsWhenEmpty(info, node, fleet);
  }

  /**
   * Returns a warning for each advice. {@code lead} says what the advice means for the pod, unless
   * the pod's mode leaves that advice without effect.
   */
  static Stream<Warning> advised(String lead, List<Advice> advice, Mode mode) {
    boolean onlyDoubts = advice.stream().allMatch(it -> it.effect().isDoubt());
    return advice.stream()
        .limit(MAX_REASONS)
        .map(
            it -> {
              String meaning =
                  it.effect() == Effect.UNENFORCED
                      ? unenforced(mode) + ": "
                      : it.decisive() || onlyDoubts ? lead + ": " : "also, ";
              return new Warning(after(meaning, it.toString()), true);
            });
  }

  /** Joins a lead and a clause about the pod, and names the pod only once. */
  private static String after(String lead, String clause) {
    return lead + (lead.contains("the pod") ? clause.replaceFirst("^the pod ", "it ") : clause);
  }

  private static String unenforced(Mode mode) {
    return "mode " + Words.of(mode) + " lets the pod go where enforce would not";
  }
}
