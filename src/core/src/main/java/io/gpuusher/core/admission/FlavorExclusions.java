package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.AffinityPlan;
import io.gpuusher.core.admission.affinity.TermChanges;
import io.gpuusher.core.filter.FlavorOptions;
import io.gpuusher.core.filter.FlavorVerdict;
import io.gpuusher.core.filter.LastingVerdicts;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.Suitability;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.ResourceFlavor;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Requirement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps Kueue from admitting a pod where the pod cannot run, or is likely to fail. Kueue reads only
 * required node affinity, and of that only the keys that a flavor has in its {@code nodeLabels}. So
 * each unwanted flavor is excluded by one of its own labels.
 */
final class FlavorExclusions {
  /** This limit keeps the pod small. A flavor that would take more terms is not excluded. */
  private static final int MAX_ALTERNATIVES = 8;

  private static final String FIX =
      ". Fix: use another queue, or give this queue a flavor that fits";

  private final TrackedPod pod;
  private final FlavorOptions options;
  private final Fleet fleet;

  private final List<FlavorVerdict> unwanted;
  private final List<ResourceFlavor> kept;

  private FlavorExclusions(TrackedPod pod, FlavorOptions options, Fleet fleet) {
    this.pod = pod;
    this.options = options;
    this.fleet = fleet;
    unwanted = options.open().filter(options::isUnwanted).toList();
    Set<String> unwantedNames =
        options.all().stream()
            .filter(options::isUnwanted)
            .map(it -> it.flavor().name())
            .collect(Collectors.toSet());
    kept = options.listed().stream().filter(it -> !unwantedNames.contains(it.name())).toList();
  }

  /** Returns the exclusions for a pod that has only its author's affinity, if Kueue queues it. */
  static Optional<FlavorExclusions> of(TrackedPod pod, Fleet fleet) {
    return FlavorOptions.of(pod, fleet).map(options -> new FlavorExclusions(pod, options, fleet));
  }

  /**
   * Returns whether Kueue will put this key into the pod's nodeSelector, whichever of the wanted
   * flavors it chooses.
   */
  boolean selectsBy(String key) {
    Predicate<FlavorVerdict> hasKey = it -> it.flavor().nodeLabels().containsKey(key);
    return options.open().anyMatch(hasKey)
        && options.open().filter(it -> !options.isUnwanted(it)).allMatch(hasKey);
  }

  /**
   * Returns a plan that also excludes the unwanted flavors which {@code plan} leaves open.
   *
   * @param complete gives the affinity that the pod would get from a plan. Under Karpenter that may
   *     drop an exclusion from some terms, and the flavor is then excluded by another label.
   */
  AffinityPlan addTo(AffinityPlan plan, UnaryOperator<AffinityPlan> complete) {
    AffinityPlan narrowed = plan;
    for (FlavorVerdict option : unwanted) {
      AffinityPlan before = narrowed;
      Stream<AffinityPlan> byOneLabel =
          labelsThatSeparate(option).map(label -> before.without(label.getKey(), label.getValue()));
      narrowed =
          Stream.of(Stream.of(before), byOneLabel, withoutCombination(option.flavor(), before))
              .flatMap(candidates -> candidates)
              .filter(candidate -> !isOpen(option, complete.apply(candidate)))
              .findFirst()
              .orElse(before);
    }
    return withTopologyExclusions(narrowed, complete);
  }

  /** Returns what the author should know of the flavors that the final plan leaves to Kueue. */
  List<String> warnings(AffinityPlan plan) {
    Optional<String> queue = options.queueName();
    if (queue.isEmpty()) {
      return List.of();
    }
    if (!options.hasPossibleFlavor()) {
      return unwanted.stream()
          .limit(2)
          .map(it -> queue.get() + " has no flavor that fits; it has " + it.describe() + FIX)
          .toList();
    }
    return options
        .open()
        .filter(it -> it.suitability() != Suitability.SUITED && isOpen(it, plan))
        .limit(2)
        .map(
            it ->
                (options.isUnwanted(it)
                        ? "for lack of nodeLabels that set it apart"
                        : "as no better flavor has quota and nodes for all pods")
                    + ", Kueue may choose "
                    + it.describe()
                    + FIX)
        .toList();
  }

  private boolean isOpen(FlavorVerdict option, AffinityPlan plan) {
    NodeConstraints own = pod.pod().spec().constraints();
    TermChanges changes = plan.into(own.terms()).orElse(TermChanges.NONE);
    return option.flavor().accepts(own.with(changes.applyTo(own.terms()), own.tolerations()));
  }

  /**
   * Returns the labels of the flavor that no kept flavor and none of their better nodes has. A
   * label that names the GPU comes first, because it also holds for the nodes that join later. Only
   * such a label may exclude the last flavor: a label like {@code pool=gpu} would also keep the pod
   * from the better nodes that are added to that pool for it.
   */
  private Stream<Map.Entry<String, String>> labelsThatSeparate(FlavorVerdict option) {
    List<Node> better =
        options.all().stream()
            .filter(it -> !options.isUnwanted(it))
            .flatMap(it -> betterThan(option.suitability(), it))
            .toList();
    return option.flavor().nodeLabels().entrySet().stream()
        .filter(label -> namesGpu(label) || options.hasPossibleFlavor())
        .filter(label -> kept.stream().noneMatch(it -> has(it.nodeLabels(), label)))
        .filter(label -> better.stream().noneMatch(it -> has(it.labels(), label)))
        .sorted(
            Comparator.<Map.Entry<String, String>, Boolean>comparing(label -> !namesGpu(label))
                .thenComparing(label -> !isKeyOfKeptFlavor(label.getKey()))
                .thenComparing(Map.Entry::getKey));
  }

  /** Where only all its labels together set a flavor apart, a node must differ in one of them. */
  private Stream<AffinityPlan> withoutCombination(ResourceFlavor flavor, AffinityPlan plan) {
    Map<String, String> labels = new TreeMap<>(flavor.nodeLabels());
    if (labels.size() < 2
        || labels.size() * plan.alternatives().size() > MAX_ALTERNATIVES
        || !options.hasPossibleFlavor()
        || kept.stream().anyMatch(it -> flavor.matches(it.nodeLabels()))) {
      return Stream.empty();
    }
    List<List<Requirement>> alternatives = new ArrayList<>();
    labels.forEach(
        (key, value) ->
            alternatives.addAll(
                plan.and(List.of(Requirement.notIn(key, List.of(value)))).alternatives()));
    return Stream.of(new AffinityPlan(alternatives, plan.coarse()));
  }

  /**
   * Topology-aware scheduling pins each pod to a node, so the extender has no choice left. The
   * nodes that it would refuse today, or highly doubts, are therefore excluded here, provided that
   * the other nodes can run all the pods. Karpenter buys no node for a pod that names nodes, but
   * Kueue pins these pods to nodes that exist.
   */
  private AffinityPlan withTopologyExclusions(
      AffinityPlan plan, UnaryOperator<AffinityPlan> complete) {
    AffinityPlan before = complete.apply(plan);
    List<FlavorVerdict> open = options.open().filter(it -> isOpen(it, before)).toList();
    if (!options.hasSuitedFlavor() || !open.stream().allMatch(it -> it.flavor().topologyAware())) {
      return plan;
    }
    List<Node> suited = open.stream().flatMap(it -> it.nodes(Suitability.SUITED).stream()).toList();
    List<Node> others =
        open.stream()
            .flatMap(it -> Stream.of(Suitability.HIGHLY_DOUBTED, Suitability.UNFIT).map(it::nodes))
            .flatMap(List::stream)
            .filter(node -> before.allows(node.labels()))
            .toList();
    AffinityPlan byProduct =
        plan.and(
            LabelExclusion.of(DiscoveryLabels.PRODUCT, others.stream(), suited.stream()).stream()
                .toList());

    AffinityPlan after = complete.apply(byProduct);
    var verdicts = new LastingVerdicts(pod, fleet, new NodeFilter());
    Stream<Node> faulty = suited.stream().filter(it -> !verdicts.whenEmpty(it).fitsNow());
    Stream<Node> left =
        Stream.concat(faulty, others.stream()).filter(node -> after.allows(node.labels()));
    return byProduct.and(
        LabelExclusion.of(Node.HOSTNAME_LABEL, left, Stream.empty()).stream().toList());
  }

  private static Stream<Node> betterThan(Suitability level, FlavorVerdict option) {
    return Stream.of(Suitability.values())
        .filter(it -> it.compareTo(level) < 0)
        .flatMap(it -> option.nodes(it).stream());
  }

  private boolean namesGpu(Map.Entry<String, String> label) {
    return fleet.catalogue().knows(label.getValue());
  }

  private boolean isKeyOfKeptFlavor(String key) {
    return kept.stream().anyMatch(it -> it.nodeLabels().containsKey(key));
  }

  private static boolean has(Map<String, String> labels, Map.Entry<String, String> label) {
    return label.getValue().equals(labels.get(label.getKey()));
  }
}
