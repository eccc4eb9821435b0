package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.AffinityPlan;
import io.gpuusher.core.admission.affinity.Autoscaler;
import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.FailureRule;
import io.gpuusher.core.filter.LastingVerdicts;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeProfile;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.InstanceType;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.Verdict;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds today's nodes that can never meet a pod's needs, although their labels pass the planned
 * affinity. Only the agent, an annotation, a rule or a lesson shows that such a node is unfit.
 *
 * <p>A node is excluded by its product or instance type only if every node with that label would be
 * refused, including one that joins later. Otherwise it is excluded by name.
 */
final class UnfitNodes {
  /** Behind the extender, names only help an autoscaler, so fewer are worth their bytes. */
  private static final int MAX_NAMES_WITH_EXTENDER = 8;

  /** An operator can end these refusals without replacing the node. */
  private static final Set<ReasonCode> MENDABLE =
      Set.of(
          ReasonCode.DRIVER_TOO_OLD,
          ReasonCode.RUNTIME_HANDLER_MISSING,
          ReasonCode.SHARED_GPU,
          ReasonCode.FAILED_HERE_BEFORE);

  private final TrackedPod pod;
  private final Fleet fleet;
  private final NodeFilter filter;
  private final boolean hasExtender;
  private final LastingVerdicts verdicts;
  private final Set<ReasonCode> leftToExtender;

  /** The nodes that the extender would refuse and the affinity allows, with the first reason. */
  private final IdentityHashMap<Node, Reason> open = new IdentityHashMap<>();

  /** Those of the open nodes whose refusal lasts, in order of name. */
  private final List<Node> unfit = new ArrayList<>();

  UnfitNodes(
      PodInfo info,
      AffinityPlan plan,
      Fleet fleet,
      NodeFilter filter,
      boolean hasExtender,
      Autoscaler autoscaler) {
    this.pod = info.tracked();
    this.fleet = fleet;
    this.filter = filter;
    this.hasExtender = hasExtender;
    this.verdicts = new LastingVerdicts(info, fleet, filter);
    // A volume or another pod may rule out every other node, which shows only once the scheduler
    // has tried. A lesson must then be able to yield.
    NodeConstraints own = pod.pod().spec().constraints();
    boolean mayHaveNoOtherNode = own.needsSearch() || own.dependsOnOtherPods();
    // Required affinity outlives a refusal that is mended. The extender does not, so it alone
    // handles those unless an autoscaler has to know. Karpenter sees lessons as a preferred term.
    this.leftToExtender =
        switch (hasExtender ? autoscaler : Autoscaler.OTHER) {
          case NONE -> MENDABLE;
          case KARPENTER -> Set.of(ReasonCode.FAILED_HERE_BEFORE);
          case OTHER ->
              hasExtender && mayHaveNoOtherNode ? Set.of(ReasonCode.FAILED_HERE_BEFORE) : Set.of();
        };
    if (verdicts.pod().promise() != null
        || fleet.profiles().stream().anyMatch(it -> isRefusedAndAllowed(it, plan))) {
      fleet
          .kindsBy(Set.of())
          .filter(kind -> mayBeRefused(kind.roomiest().node()))
          .flatMap(kind -> kind.nodes().stream())
          .forEach(state -> examine(state.node(), plan));
      unfit.sort(Comparator.comparing(Node::name));
    }
  }

  /** Spares most pods a look at every node, since a cluster has few kinds of node. */
  private boolean isRefusedAndAllowed(NodeProfile kind, AffinityPlan plan) {
    return plan.allows(kind.labels())
        && !filter.checkFacts(verdicts.pod().requirements(), kind.facts()).fitsNow();
  }

  /** Links differ between the nodes of one kind, while everything else that is judged does not. */
  private boolean mayBeRefused(Node sample) {
    return sample.isGpuNode()
        && (verdicts.pod().promise() != null || !verdicts.whenEmpty(sample).objections().isEmpty());
  }

  private void examine(Node node, AffinityPlan plan) {
    List<Reason> refusals = verdicts.whenEmpty(node).objections();
    if (!refusals.isEmpty()
        && plan.allows(node.labels())
        && node.admits(pod.pod().spec().constraints())
        && node.allocatable().holds(verdicts.pod().amounts())) {
      open.put(node, refusals.get(0));
      if (!leftToExtender.containsAll(verdicts.refusals(node))) {
        unfit.add(node);
      }
    }
  }

  /** Returns the requirements that exclude whole products and instance types. Call it first. */
  List<Requirement> excludeHardware() {
    if (unfit.isEmpty()) {
      return List.of();
    }
    List<Requirement> exclusions = new ArrayList<>();
    for (String key : List.of(DiscoveryLabels.PRODUCT, InstanceType.LABEL)) {
      List<Node> nodes = unfit.stream().filter(node -> labelProvesUnfit(key, node)).toList();
      exclusion(key, nodes, node -> verdicts.refusals(node).isEmpty()).ifPresent(exclusions::add);
    }
    exclusions.forEach(this::close);
    return exclusions;
  }

  /** Returns the requirements that exclude the remaining unfit nodes one by one. */
  List<Requirement> excludeByName() {
    if (unfit.isEmpty()) {
      return List.of();
    }
    int room = (hasExtender ? MAX_NAMES_WITH_EXTENDER : LabelExclusion.MAX_VALUES) - namedAlready();
    List<Node> nodes = unfit.stream().filter(open::containsKey).limit(Math.max(0, room)).toList();
    Set<String> names = nodes.stream().map(Node::name).collect(Collectors.toSet());
    List<Requirement> exclusions = new ArrayList<>();
    // A field selector takes only one name, so the label is used for the nodes that have it.
    exclusion(Node.HOSTNAME_LABEL, nodes, node -> !names.contains(node.name()))
        .ifPresent(exclusions::add);
    exclusions.forEach(this::close);
    for (Node node : nodes) {
      if (open.remove(node) != null) {
        exclusions.add(Requirement.notIn(Requirement.NODE_NAME, List.of(node.name())));
      }
    }
    return exclusions;
  }

  /** Returns warnings about what the pod loses because its scheduler does not call the extender. */
  List<String> unpromised() {
    String lead =
        "the scheduler "
            + Text.plain(pod.pod().spec().scheduler(), 40)
            + " does not call the extender, so ";
    Stream<String> links =
        pod.needs().interconnect().stream()
            .filter(need -> pod.pod().demand().total() > 1)
            .map(need -> lead + "nothing promises " + need.condition().what());
    Stream<String> nodes =
        Diagnosis.of(open.values().stream().map(Verdict::of)).reasons(it -> true).stream()
            .limit(2)
            .map(count -> lead + "it may ignore this: " + count.message());
    return Stream.concat(links, nodes)
        .map(it -> it + ". Fix: use a scheduler that does, or select suitable nodes yourself")
        .toList();
  }

  /** The API server may call the webhook again, and the limit holds for all calls together. */
  private int namedAlready() {
    return pod.pod().spec().constraints().terms().stream()
        .mapToInt(
            term ->
                Stream.concat(term.expressions().stream(), term.fields().stream())
                    .filter(
                        it ->
                            it.operator().equals("NotIn")
                                && (it.isField() || it.key().equals(Node.HOSTNAME_LABEL)))
                    .mapToInt(it -> it.values().size())
                    .sum())
        .max()
        .orElse(0);
  }

  private boolean labelProvesUnfit(String key, Node node) {
    // On GKE, for example, one machine type comes with several models of GPU.
    if (key.equals(InstanceType.LABEL)
        && !fleet.catalogue().knowsInstanceType(node.labels().getOrDefault(key, ""))) {
      return false;
    }
    GpuFacts facts = node.facts();
    Set<ReasonCode> refusals = verdicts.refusals(node);
    if (facts.partial()
        || facts.capabilities().size() > 1
        || facts.sharingOf(GpuResources.WHOLE) != Sharing.NONE) {
      return verdicts.lacksConnector(node);
    }
    // An instance type fixes the links, while two servers with one product may be wired
    // differently.
    if (verdicts.lacksConnector(node)
        || (key.equals(InstanceType.LABEL)
            && refusals.contains(ReasonCode.INTERCONNECT_TOO_WEAK))) {
      return true;
    }
    PodRequirements requirements = verdicts.pod().requirements();
    if (refusals.contains(ReasonCode.FAILED_HERE_BEFORE)
        && !leftToExtender.contains(ReasonCode.FAILED_HERE_BEFORE)
        && FailureRule.against(requirements, facts).stream()
            .anyMatch(it -> it.refuses() && it.place().isHardware())) {
      return true;
    }
    // A pod that has run well on a model is accepted there with the same driver.
    return requirements.needs().ranWellOn().keySet().stream()
            .noneMatch(it -> it.startsWith(facts.soleModel() + "@"))
        && refusals.stream()
            .anyMatch(it -> !MENDABLE.contains(it) && !it.equals(ReasonCode.INTERCONNECT_TOO_WEAK));
  }

  /** Excludes the values that these nodes have for a label, unless a spared node has them too. */
  private Optional<Requirement> exclusion(String key, List<Node> nodes, Predicate<Node> spared) {
    return LabelExclusion.of(
        key, nodes.stream(), fleet.gpuNodes().map(NodeState::node).filter(spared));
  }

  private void close(Requirement exclusion) {
    open.keySet().removeIf(node -> !exclusion.matches(node.labels()));
  }
}
