package io.gpuusher.insight.doctor;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.verdict.Doubts;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The doctor's check for running pods whose replacements may be packed onto a GPU with less memory.
 * A workload's history prevents that once the workload has run well. So this check finds the pods
 * that declare a lower need, or that have not yet been ready for long enough.
 */
final class SmallerGpus {
  /**
   * A GPU counts as smaller only below this share of the current GPU's memory, so that an A100 and
   * an H100 of 80 GB count as equal.
   */
  private static final double SMALLER = 0.9;

  private record Successor(
      PodRequirements requirements, NodeConstraints constraints, GpuFacts current) {}

  private final EnforcePreview enforcement;
  private final List<Toleration> tolerations;
  private final Map<GpuFacts, List<Node>> nodesByFacts;
  private final NodeFilter filter = new NodeFilter();
  private final Map<Successor, Optional<GpuFacts>> answers = new HashMap<>();

  /**
   * Prepares the check. {@code tolerations} are the tolerations that admission gives to GPU pods.
   */
  SmallerGpus(Fleet fleet, EnforcePreview enforcement, List<Toleration> tolerations) {
    this.enforcement = enforcement;
    this.tolerations = tolerations;
    this.nodesByFacts =
        fleet.gpuNodes().map(NodeState::node).collect(Collectors.groupingBy(Node::facts));
  }

  void check(BoundPod bound, FindingCollector findings) {
    if (!bound.isMovable()) {
      return;
    }
    smallestFor(bound)
        .ifPresent(
            smaller ->
                findings.add(
                    Code.MAY_MOVE_TO_SMALLER_GPU,
                    Severity.NOTE,
                    bound.pod(),
                    "no known memory need, so a replacement pod could move from %s to the smaller %s"
                        .formatted(
                            Phrases.orUnknown(bound.node().facts().heldBy(bound.pod()).model()),
                            Phrases.orUnknown(smaller.model())),
                    "if they need the larger GPU, annotate them with the gpu-usher.io/min-gpu-memory that they need"));
  }

  /** Returns the smallest kind of GPU to which the pod's successor could go, if one is smaller. */
  Optional<GpuFacts> smallestFor(BoundPod bound) {
    Pod pod = bound.pod();
    NodeConstraints own = pod.spec().constraints();
    var successor =
        new Successor(
            new PodRequirements(
                enforcement.needs(bound.tracked()), pod.spec().unplaced().demand(), ""),
            own.with(
                own.terms(),
                Stream.concat(own.tolerations().stream(), tolerations.stream()).toList()),
            bound.node().facts().heldBy(pod).inService());
    return answers.computeIfAbsent(successor, this::smallestOffered);
  }

  /**
   * Returns the smallest kind of GPU that the replacement pod fits, among the kinds that have less
   * memory than its current GPU and raise no more doubts.
   */
  private Optional<GpuFacts> smallestOffered(Successor successor) {
    PodRequirements requirements = successor.requirements();
    ToLongFunction<GpuFacts> memory =
        facts ->
            facts
                .memoryOf(requirements.demand().mainResource())
                .map(MemoryRange::mostMiB)
                .orElse(0L);
    var current = new Doubts(filter.checkFacts(requirements, successor.current()));
    return nodesByFacts.entrySet().stream()
        .flatMap(
            kind ->
                gpusOf(kind.getKey(), requirements.demand())
                    .map(gpu -> Map.entry(gpu, kind.getValue())))
        .filter(kind -> memory.applyAsLong(kind.getKey()) > 0)
        .filter(
            kind ->
                memory.applyAsLong(kind.getKey())
                    < SMALLER * memory.applyAsLong(successor.current()))
        .filter(
            kind ->
                new Doubts(filter.checkFacts(requirements, kind.getKey())).compareTo(current) <= 0)
        .filter(kind -> filter.checkFacts(requirements, kind.getKey()).fitsNow())
        .filter(kind -> kind.getValue().stream().anyMatch(node -> takes(node, successor)))
        .map(Map.Entry::getKey)
        .min(
            Comparator.comparingLong(memory)
                .thenComparing(facts -> Phrases.orUnknown(facts.model())));
  }

  /**
   * Returns each kind of GPU that a node could give the pod. The facts of a node with mixed DRA
   * devices have the memory of its smallest card, while its verdict may be that of the largest.
   */
  private static Stream<GpuFacts> gpusOf(GpuFacts node, GpuDemand demand) {
    return node.slices().isEmpty()
        ? Stream.of(node)
        : node.slices().acceptedBy(demand).stream().map(node::ofDevice).distinct();
  }

  private boolean takes(Node node, Successor successor) {
    GpuDemand demand = successor.requirements().demand();
    return node.allocatable().gpus(demand.mainResource()) >= demand.of(demand.mainResource())
        && filter.allows(successor.requirements(), successor.constraints(), node);
  }
}
