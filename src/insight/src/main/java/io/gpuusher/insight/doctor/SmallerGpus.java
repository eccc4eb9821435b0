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
 * Finds the running pods whose successors packing may put on a GPU with less memory. History
 * prevents that for a workload that has run well, so these are the pods that declare less, or that
 * have not yet been ready for long enough.
 */
final class SmallerGpus {
  /** Cards of about one size, such as an A100 and an H100 of 80 GB, are no step down. */
  private static final double SMALLER = 0.9;

  private record Successor(PodRequirements ask, NodeConstraints constraints, GpuFacts current) {}

  private final EnforcePreview enforcement;
  private final List<Toleration> tolerations;
  private final Map<GpuFacts, List<Node>> nodesByFacts;
  private final NodeFilter filter = new NodeFilter();
  private final Map<Successor, Optional<GpuFacts>> answers = new HashMap<>();

  /** {@code tolerations} are those that GPU pods get. */
  SmallerGpus(Fleet fleet, EnforcePreview enforcement, List<Toleration> tolerations) {
    this.enforcement = enforcement;
    this.tolerations = tolerations;
    this.nodesByFacts =
        fleet.gpuNodes().map(NodeState::node).collect(Collectors.groupingBy(Node::facts));
  }

  void check(BoundPod bound, FindingCollector findings) {
    Pod pod = bound.pod();
    if (pod.isMirror() || pod.isOfDaemonSet() || !pod.status().phase().equals("Running")) {
      return;
    }
    NodeConstraints own = pod.spec().constraints();
    var successor =
        new Successor(
            new PodRequirements(
                enforcement.needs(bound.tracked()), pod.spec().unplaced().demand(), ""),
            own.with(
                own.terms(),
                Stream.concat(own.tolerations().stream(), tolerations.stream()).toList()),
            bound.node().facts().heldBy(pod).inService());
    answers
        .computeIfAbsent(successor, this::smallestOffered)
        .ifPresent(
            smaller ->
                findings.add(
                    Code.MAY_MOVE_TO_SMALLER_GPU,
                    Severity.NOTE,
                    pod,
                    "nothing to keep a successor from moving from %s to the smaller %s"
                        .formatted(
                            Phrases.orUnknown(successor.current().model()),
                            Phrases.orUnknown(smaller.model())),
                    "if they need the larger GPU, annotate them with the gpu-usher.io/min-gpu-memory that they need"));
  }

  /** The smallest GPU that the successor fits with no more doubt than it has about its own. */
  private Optional<GpuFacts> smallestOffered(Successor successor) {
    PodRequirements ask = successor.ask();
    ToLongFunction<GpuFacts> memory =
        facts -> facts.memoryOf(ask.demand().mainResource()).map(MemoryRange::mostMiB).orElse(0L);
    var current = new Doubts(filter.checkFacts(ask, successor.current()));
    return nodesByFacts.entrySet().stream()
        .filter(kind -> memory.applyAsLong(kind.getKey()) > 0)
        .filter(
            kind ->
                memory.applyAsLong(kind.getKey())
                    < SMALLER * memory.applyAsLong(successor.current()))
        .filter(kind -> new Doubts(filter.checkFacts(ask, kind.getKey())).compareTo(current) <= 0)
        .filter(kind -> kind.getValue().stream().anyMatch(node -> takes(node, successor)))
        .map(Map.Entry::getKey)
        .min(
            Comparator.comparingLong(memory)
                .thenComparing(facts -> Phrases.orUnknown(facts.model())));
  }

  private boolean takes(Node node, Successor successor) {
    GpuDemand demand = successor.ask().demand();
    return node.allocatable().gpus(demand.mainResource()) >= demand.of(demand.mainResource())
        && filter.allows(successor.ask(), successor.constraints(), node);
  }
}
