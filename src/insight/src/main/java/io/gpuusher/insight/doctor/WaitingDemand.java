package io.gpuusher.insight.doctor;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.defrag.Defragmentation;
import io.gpuusher.core.defrag.Plan;
import io.gpuusher.core.filter.Blockers;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Catalogue.ModelLabel;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.InstanceType;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.insight.defrag.DefragReport;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import io.gpuusher.insight.report.Detail;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The doctor's checks of the pods that wait for room: which of them {@code usher defrag} could
 * place, who is in their way, and which GPUs to add for them.
 */
public final class WaitingDemand {
  /** The number of kinds of pod, for each model, whose blockers are named. Each costs a scan. */
  private static final int MOST_EXPLAINED = 3;

  private static final Comparator<GpuFacts> SMALLEST_FIRST =
      Comparator.<GpuFacts>comparingLong(
              it -> it.memory() == null ? Long.MAX_VALUE : it.memory().mostMiB())
          .thenComparing(it -> Phrases.orUnknown(it.model()));

  /**
   * The smallest GPU model that would serve some pods.
   *
   * @param example a node or an instance type with that model, for {@code --what-if-nodes}
   */
  private record Offer(String model, String example, long gpus) {}

  /** The reasons against a node that only another GPU model can remove. */
  private static final Set<ReasonCode> OF_THE_MODEL =
      Set.of(
          ReasonCode.GPU_MEMORY_TOO_SMALL,
          ReasonCode.COMPUTE_CAPABILITY_TOO_LOW,
          ReasonCode.NO_KERNEL_IMAGE,
          ReasonCode.NO_VIDEO_ENCODER);

  private final Fleet fleet;
  private final NodeFilter filter = new NodeFilter();

  WaitingDemand(Fleet fleet) {
    this.fleet = fleet;
  }

  /**
   * Returns the waiting pods that no node has room for, grouped so that each group is judged once.
   */
  List<List<TrackedPod>> lackingRoom() {
    List<TrackedPod> pods =
        fleet.waiting().stream()
            .filter(it -> !it.pod().spec().gated() && !it.pod().status().lacksVolume())
            .sorted(Comparator.comparing(it -> it.pod().key()))
            .toList();
    return StuckPods.alike(pods, fleet).stream()
        .filter(alike -> fitsNowhereNow(PodInfo.of(fleet, alike.get(0))))
        .sorted(Comparator.comparing(alike -> alike.get(0).pod().key()))
        .toList();
  }

  /**
   * Returns the findings FleetFragmented and GpuDemandWaiting, for the doctor and the console.
   * {@code moves} is costly, and is called only if some pod waits for room.
   */
  public static List<Finding> findings(Fleet fleet, Supplier<Defragmentation> moves) {
    var demand = new WaitingDemand(fleet);
    List<List<TrackedPod>> waiting = demand.lackingRoom();
    if (waiting.isEmpty()) {
      return List.of();
    }
    Stream<Finding> fragmented =
        Stream.of(moves.get()).filter(it -> !it.plans().isEmpty()).map(WaitingDemand::fragmented);
    return Stream.concat(fragmented, demand.byModel(waiting)).sorted(Finding.RANK).toList();
  }

  private Stream<Finding> byModel(List<List<TrackedPod>> waiting) {
    Map<String, Offer> offers = new HashMap<>();
    Map<String, List<List<TrackedPod>>> byModel = new HashMap<>();
    for (List<TrackedPod> alike : waiting) {
      PodInfo pod = PodInfo.of(fleet, alike.get(0));
      ofFleet(pod)
          .or(() -> ofClouds(pod))
          .ifPresent(
              offer -> {
                offers.merge(
                    offer.model(),
                    offer,
                    BinaryOperator.maxBy(Comparator.comparingLong(Offer::gpus)));
                byModel.computeIfAbsent(offer.model(), it -> new ArrayList<>()).add(alike);
              });
    }
    return byModel.entrySet().stream()
        .map(it -> demand(requireNonNull(offers.get(it.getKey())), it.getValue()));
  }

  private boolean fitsNowhereNow(PodInfo pod) {
    return filter
        .candidates(pod, fleet)
        .noneMatch(node -> Blockers.hasRoom(pod, node, fleet, filter));
  }

  private static Finding fragmented(Defragmentation answer) {
    List<Plan> plans = answer.plans();
    return Finding.of(
            Code.FLEET_FRAGMENTED,
            Severity.WARNING,
            "the free GPUs are scattered: %s would make room for %s"
                .formatted(
                    Phrases.count(answer.moves(), "move"),
                    Phrases.count(plans.size(), "waiting pod")),
            "run usher defrag to see the moves, and add --apply to make them",
            plans.stream().map(plan -> plan.pod().key()).toList())
        .because(plans.stream().map(WaitingDemand::describe).toList());
  }

  private static String describe(Plan plan) {
    List<String> moved = plan.moves().stream().map(move -> move.pod().key()).toList();
    return DefragReport.headline(plan) + ": " + Phrases.some(moved, Detail.BRIEF.names());
  }

  private Finding demand(Offer offer, List<List<TrackedPod>> groups) {
    List<TrackedPod> pods = groups.stream().flatMap(List::stream).toList();
    long gpus = pods.stream().mapToLong(it -> it.pod().demand().total()).sum();
    List<String> inTheWay = new ArrayList<>();
    for (List<TrackedPod> alike : groups.stream().limit(MOST_EXPLAINED).toList()) {
      TrackedPod first = alike.get(0);
      Blockers.of(first, fleet, filter)
          .lines()
          .forEach(line -> inTheWay.add("for " + first.pod().key() + ", " + line));
    }
    return Finding.of(
            Code.GPU_DEMAND_WAITING,
            Severity.NOTE,
            "%s for %s, and the smallest model that would serve is the %s"
                .formatted(
                    Phrases.count(pods.size(), "pod") + (pods.size() == 1 ? " waits" : " wait"),
                    Phrases.count(gpus, "GPU"),
                    offer.model()),
            "add nodes; usher doctor --what-if-nodes %dx%s shows which pods they would take"
                .formatted((gpus + offer.gpus() - 1) / offer.gpus(), offer.example()),
            StuckPods.keys(pods))
        .because(inTheWay);
  }

  /** Returns the smallest model of the nodes that would take the pod if they were empty. */
  private Optional<Offer> ofFleet(PodInfo pod) {
    return NodeFilter.representatives(pod, fleet)
        .filter(
            state -> filter.fitsWhenEmpty(pod, state, fleet) && serves(pod, state.node().facts()))
        .map(NodeState::node)
        .min(Comparator.comparing(Node::facts, SMALLEST_FIRST))
        .map(
            node ->
                new Offer(
                    fleet
                        .catalogue()
                        .nameOf(requireNonNullElse(node.facts().model(), "unlabelled GPU")),
                    node.name(),
                    Math.max(1, node.allocatable().gpus(pod.resource()))));
  }

  /**
   * Returns the smallest model that a cloud offers, if the fleet's GPUs are too small or too old
   * for the pod. A pod that waits for anything else, such as a driver or a label, is no demand for
   * GPUs.
   */
  private Optional<Offer> ofClouds(PodInfo pod) {
    boolean needsOtherModel =
        fleet.profiles().stream()
            .allMatch(
                kind ->
                    filter.checkFacts(pod.requirements(), kind.facts()).reasons().stream()
                        .anyMatch(it -> !isMinor(it) && OF_THE_MODEL.contains(it.code())));
    if (!needsOtherModel || !pod.resource().equals(GpuResources.WHOLE)) {
      return Optional.empty();
    }
    Catalogue catalogue = fleet.catalogue();
    Function<ModelLabel, GpuFacts> facts =
        type -> GpuFacts.of(requireNonNull(catalogue.factsByLabel().get(type)));
    return catalogue.factsByLabel().keySet().stream()
        .filter(type -> type.key().equals(InstanceType.LABEL) && !type.model().endsWith("vGPU"))
        .filter(
            type ->
                InstanceType.gpusOf(type.value()) >= pod.gpus() && serves(pod, facts.apply(type)))
        .filter(type -> facts.apply(type).memory() != null)
        .min(Comparator.comparing(facts, SMALLEST_FIRST))
        .map(type -> new Offer(type.model(), type.value(), InstanceType.gpusOf(type.value())));
  }

  private boolean serves(PodInfo pod, GpuFacts facts) {
    return filter.checkFacts(pod.requirements(), facts).reasons().stream()
        .allMatch(WaitingDemand::isMinor);
  }

  /** Some facts of a new node, such as its driver, are known only once the node has started. */
  private static boolean isMinor(Reason reason) {
    return reason.effect().compareTo(Effect.HIGH_DOUBT) < 0
        || reason.code().equals(ReasonCode.FACT_UNKNOWN);
  }
}
