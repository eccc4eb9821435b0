package io.gpuusher.insight.doctor;

import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.gpu.topology.Link;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The doctor's check for running pods that enforce mode would not have placed on their current
 * nodes. Where an image rule would keep such pods in place, the finding includes a {@link
 * KeepRule}.
 */
record MisplacedPods(EnforcePreview enforcement, FindingCollector findings) {
  private static final String OPT_OUT = "annotate the pods gpu-usher.io/mode: warn";

  void check(Fleet fleet) {
    Map<String, List<BoundPod>> images = new HashMap<>();
    BoundPod.allOf(fleet)
        .filter(bound -> !enforcement.optsOut(bound.pod()))
        .forEach(
            bound -> {
              links(bound);
              bound
                  .byImage()
                  .forEach(
                      (image, part) ->
                          images.computeIfAbsent(image, key -> new ArrayList<>()).add(part));
            });
    images.forEach(this::check);
  }

  private void check(String image, List<BoundPod> pods) {
    Map<Boolean, List<BoundPod>> beyondRules =
        pods.stream().collect(Collectors.partitioningBy(this::isBeyondRules));
    report(image, beyondRules.getOrDefault(true, List.of()), false);
    report(image, beyondRules.getOrDefault(false, List.of()), true);
  }

  /**
   * Returns whether the pod is refused for a reason that no suggested image rule can remove: a need
   * from its own annotation, a shared GPU, or too little GPU memory for its model.
   */
  private boolean isBeyondRules(BoundPod bound) {
    List<Reason> refusals = enforcement.refusals(bound.tracked(), bound.node().facts());
    return !refusals.isEmpty()
        && (refusals.stream()
                .anyMatch(
                    refusal ->
                        refusal.code().equals(ReasonCode.SHARED_GPU)
                            || refusal.code().equals(ReasonCode.GPU_MEMORY_TOO_SMALL))
            || enforcement.needs(bound.tracked()).all().stream()
                .filter(need -> need.source().kind() == Source.Kind.ANNOTATION)
                .anyMatch(
                    need -> refusals.stream().anyMatch(it -> it.need().equals(need.describe()))));
  }

  private void report(String image, List<BoundPod> pods, boolean seekRule) {
    RefusalCounts tally = new RefusalCounts();
    pods.forEach(it -> tally.add(it, enforcement.refusals(it.tracked(), it.node().facts())));
    if (tally.pods().isEmpty()) {
      return;
    }
    Optional<KeepRule> rule =
        seekRule && ImageRef.parse(image).isPresent()
            ? KeepRule.find(image, pods, enforcement)
            : Optional.empty();
    String fix =
        "if they work there, %s; if not, %s"
            .formatted(
                rule.isPresent() ? "put the rule below first in images.rules" : overruling(tally),
                tally.reasons().get(0).reason().fix());
    findings.add(
        Finding.of(
                Code.ENFORCE_WOULD_REFUSE,
                Severity.ERROR,
                "enforce would not place %s of %s where %s"
                    .formatted(
                        Phrases.count(tally.pods().size(), "running pod"),
                        Text.plain(image, 300),
                        tally.pods().size() == 1 ? "it is" : "they are"),
                fix,
                tally.pods())
            .because(RefusalCounts.lines(tally.reasons()))
            .settledBy(rule.map(KeepRule::yaml).orElse("")));
  }

  private static String overruling(RefusalCounts tally) {
    boolean onlyMemory =
        tally.reasons().stream()
            .allMatch(it -> it.reason().code().equals(ReasonCode.GPU_MEMORY_TOO_SMALL));
    return onlyMemory
        ? "annotate the pods with the gpu-usher.io/min-gpu-memory that they need"
        : OPT_OUT;
  }

  /**
   * Reports a pod whose GPUs have a weaker interconnect than it requires. Only the node agent
   * reports which GPUs a pod holds, so pods on nodes without the agent are not checked.
   */
  private void links(BoundPod bound) {
    Topology topology = bound.node().topology();
    Interconnect required = PodInfo.promiseOf(bound.tracked());
    if (topology == null || required == null) {
      return;
    }
    Link weakest =
        topology.weakestLink(
            bound.node().devices().stream()
                .filter(device -> device.isHeldBy(bound.pod()) && device.index() < topology.gpus())
                .map(Device::index)
                .toList());
    if (!required.allows(weakest)) {
      findings.add(
          Code.ENFORCE_WOULD_REFUSE,
          Severity.ERROR,
          bound.pod(),
          "GPUs linked by "
              + weakest
              + ", though each "
              + bound.tracked().needs().interconnect().orElseThrow().describe(),
          "create the pods again under enforce, or lower gpu-usher.io/interconnect");
    }
  }
}
