package io.gpuusher.core.admission.affinity;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.filter.FailureRule;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.filter.Rules;
import io.gpuusher.core.fleet.NodeProfile;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.DriverBranches;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.needs.MinInterconnect;
import io.gpuusher.core.node.AgentLabels;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.GpuModel;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.workload.image.ImageConfig;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the label values that prove a node unfit for a pod. It asks the rules about an imaginary
 * node of which only that one label is known, so the affinity never disagrees with the extender.
 */
final class UnfitLabels {
  /** The labels that hold a node's driver branch. */
  static final List<String> DRIVER_KEYS =
      List.of(DiscoveryLabels.DRIVER_BRANCH, DiscoveryLabels.OLD_DRIVER_BRANCH, AgentLabels.DRIVER);

  static final Comparator<String> NUMERIC =
      Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

  private final PodRequirements requirements;
  private final Catalogue catalogue;
  private final Set<NodeProfile> seen;
  private final Effect threshold;
  private final @Nullable Interconnect promise;
  private final List<Reason> onAnyNode;
  private final List<NodeProfile> fit;

  /** The GPUs and drivers that suit the pod because it has run well there, present or not. */
  private final List<StatedFacts> ranWellOn;

  /** With a {@code threshold} of {@code HIGH_DOUBT}, a highly doubted node counts as unfit too. */
  UnfitLabels(
      PodRequirements requirements, Catalogue catalogue, Set<NodeProfile> seen, Effect threshold) {
    this.threshold = threshold;
    this.promise =
        requirements.demand().total() < 2
            ? null
            : requirements
                .needs()
                .interconnect()
                .map(need -> ((MinInterconnect) need.condition()).interconnect())
                .orElse(null);
    this.requirements = requirements;
    this.catalogue = catalogue;
    this.seen = seen;
    this.onAnyNode = Rules.judge(requirements, GpuFacts.UNKNOWN).reasons();
    this.fit =
        seen.stream()
            .filter(profile -> !unfit(profile.facts().inService()) && !lacksLinks(profile))
            .toList();
    this.ranWellOn =
        requirements.needs().ranWellOn().keySet().stream()
            .flatMap(this::factsOf)
            .filter(it -> !unfit(GpuFacts.of(it)))
            .toList();
  }

  /** Reads a {@link GpuFacts#modelAndBranch}. */
  private Stream<StatedFacts> factsOf(String modelAndBranch) {
    int at = modelAndBranch.lastIndexOf('@');
    String model = modelAndBranch.substring(0, Math.max(0, at));
    Version driver = Version.driver(modelAndBranch.substring(at + 1)).orElse(null);
    return catalogue.match(model).variants().stream()
        .map(
            it ->
                new StatedFacts(
                    model, it.capability(), MemoryRange.exactly(it.memoryMiB()), driver, null));
  }

  private boolean lacksLinks(NodeProfile profile) {
    if (promise == null) {
      return false;
    }
    return profile.links().isEmpty()
        ? lacksConnector(requireNonNullElse(profile.facts().model(), ""))
        : AgentLabels.linksWeakerThan(promise).contains(profile.links());
  }

  private boolean lacksConnector(String model) {
    return promise == Interconnect.NVLINK && catalogue.lacksNvLink(model);
  }

  /**
   * Returns whether a compute capability proves a node unfit. It does not if the pod's containers
   * have run well on a GPU of that capability.
   */
  boolean unfit(Capability capability) {
    return provesUnfit(new StatedFacts(null, capability, null, null, null))
        && fit.stream()
            .map(NodeProfile::facts)
            .noneMatch(
                it -> requirements.needs().ranWellOn(it) && it.capabilities().contains(capability));
  }

  /**
   * Returns one {@code NotIn} for each label that can prove a node unfit. {@link CapabilityTerms}
   * handles the two labels of the compute capability.
   */
  List<Requirement> exclusions() {
    List<Requirement> exclusions = new ArrayList<>();
    List<GpuModel> models = catalogue.models().stream().filter(this::maySuit).toList();
    List<String> branches =
        Stream.concat(
                DriverBranches.known().stream().map(String::valueOf),
                DRIVER_KEYS.stream().flatMap(this::seenValues))
            .distinct()
            .sorted(NUMERIC)
            .filter(branch -> unfitBranch(branch, models))
            .toList();
    DRIVER_KEYS.forEach(key -> exclude(key, branches.stream(), exclusions));
    if (promise != null) {
      exclude(AgentLabels.LINKS, AgentLabels.linksWeakerThan(promise).stream(), exclusions);
    }
    requirements.demand().byResource().keySet().stream()
        .filter(resource -> resource.startsWith("nvidia.com/"))
        .limit(4)
        .forEach(resource -> excludeByResource(resource, exclusions));
    exclude(
        Node.ARCHITECTURE_LABEL,
        ImageConfig.GPU_ARCHITECTURES.stream()
            .sorted()
            .filter(name -> unfit(GpuFacts.of(StatedFacts.NONE, name))),
        exclusions);
    for (String key : catalogue.labelKeys()) {
      exclude(
          key,
          catalogue.factsByLabel().entrySet().stream()
              .filter(label -> label.getKey().key().equals(key))
              .filter(
                  label -> provesUnfit(label.getValue()) || lacksConnector(label.getKey().model()))
              .map(label -> label.getKey().value()),
          exclusions);
    }
    return exclusions.stream().distinct().toList();
  }

  private void excludeByResource(String resource, List<Requirement> exclusions) {
    String prefix = GpuResources.unshared(resource);
    String memoryKey = prefix + DiscoveryLabels.MEMORY_SUFFIX;
    Stream<String> known =
        GpuResources.isMig(resource)
            ? Stream.empty()
            : catalogue.models().stream().map(model -> String.valueOf(model.memoryMiB()));
    exclude(
        memoryKey,
        Stream.concat(known, seenValues(memoryKey))
            .sorted(NUMERIC)
            .filter(
                value ->
                    MemoryRange.ofLabel(value)
                        .filter(memory -> unfit(GpuFacts.ofUnit(resource, memory, Sharing.NONE)))
                        .filter(
                            memory ->
                                !mayHaveRunWell(new StatedFacts(null, null, memory, null, null)))
                        .isPresent()),
        exclusions);
    if (unfit(GpuFacts.ofUnit(resource, null, Sharing.TIME_SLICING))) {
      exclude(
          prefix + DiscoveryLabels.SHARING_SUFFIX, Stream.of("mps", "time-slicing"), exclusions);
    }
  }

  /** Returns false for a model that is unfit whatever its driver. */
  private boolean maySuit(GpuModel model) {
    return !provesUnfit(
        new StatedFacts(
            model.name(), model.capability(), MemoryRange.exactly(model.memoryMiB()), null, null));
  }

  /**
   * A branch is unfit only if it is so with every GPU. An old driver may do on a data centre card,
   * or on a card for which the image has compiled kernels, and such a node may join later.
   */
  private boolean unfitBranch(String branch, List<GpuModel> models) {
    return Version.driver(branch)
        .filter(driver -> provesUnfit(new StatedFacts(null, null, null, driver, null)))
        .filter(driver -> models.stream().allMatch(it -> unfit(GpuFacts.of(it, driver))))
        .isPresent();
  }

  private boolean provesUnfit(StatedFacts label) {
    return unfit(GpuFacts.of(label)) && !mayHaveRunWell(label);
  }

  /** Returns whether a node with this label could be of a kind on which the pod has run well. */
  private boolean mayHaveRunWell(StatedFacts label) {
    return ranWellOn.stream()
        .anyMatch(
            good ->
                (label.capability() == null || label.capability().equals(good.capability()))
                    && (label.driver() == null || label.driver().equals(good.driver()))
                    && (label.memory() == null
                        || overlap(label.memory(), requireNonNull(good.memory()))));
  }

  /** Sizes within a few percent of each other are one card, with ECC on or off. */
  private static boolean overlap(MemoryRange one, MemoryRange other) {
    return !FailureRule.isLarger(one.leastMiB(), other.mostMiB())
        && !FailureRule.isLarger(other.leastMiB(), one.mostMiB());
  }

  /**
   * Adds a {@code NotIn} for the unfit values. A value that some fit node carries is left out,
   * because that node's other labels, or its agent, give better evidence.
   */
  private void exclude(String key, Stream<String> unfit, List<Requirement> exclusions) {
    List<String> values =
        unfit
            .distinct()
            .filter(
                value -> fit.stream().noneMatch(profile -> value.equals(profile.labels().get(key))))
            .toList();
    if (!values.isEmpty()) {
      exclusions.add(Requirement.notIn(key, values));
    }
  }

  private Stream<String> seenValues(String key) {
    return seen.stream().flatMap(profile -> Stream.ofNullable(profile.labels().get(key)));
  }

  private boolean unfit(GpuFacts facts) {
    return Rules.judge(requirements, facts).reasons().stream()
        .anyMatch(
            it ->
                it.effect().compareTo(threshold) >= 0
                    && !it.code().equals(ReasonCode.FACT_UNKNOWN)
                    && !onAnyNode.contains(it));
  }
}
