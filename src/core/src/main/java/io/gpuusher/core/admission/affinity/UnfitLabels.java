package io.gpuusher.core.admission.affinity;

import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.filter.Rules;
import io.gpuusher.core.fleet.NodeProfile;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.DriverBranches;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.workload.image.ImageConfig;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the label values that prove a node unfit for a pod. It asks the rules about an imaginary
 * node of which only that one label is known, so the affinity never disagrees with the extender.
 */
final class UnfitLabels {

  private static final Comparator<String> NUMERIC =
      Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

  private final PodRequirements ask;
  private final Catalogue catalogue;
  private final Set<NodeProfile> seen;
  private final List<Reason> onAnyNode;
  private final List<NodeProfile> fit;

  UnfitLabels(PodRequirements ask, Catalogue catalogue, Set<NodeProfile> seen) {
    this.ask = ask;
    this.catalogue = catalogue;
    this.seen = seen;
    this.onAnyNode = Rules.judge(ask, GpuFacts.UNKNOWN).objections();
    this.fit = seen.stream().filter(profile -> !unfit(profile.facts().inService())).toList();
  }

  /**
   * Returns whether a compute capability proves a node unfit. It does not if the pod's containers
   * have run well on a GPU of that capability.
   */
  boolean unfit(Capability capability) {
    return unfit(GpuFacts.of(new StatedFacts(null, capability, null, null, null)))
        && fit.stream()
            .map(NodeProfile::facts)
            .noneMatch(it -> ask.needs().ranWellOn(it) && it.capabilities().contains(capability));
  }

  /**
   * Returns one {@code NotIn} for each label that can prove a node unfit. {@link CapabilityTerms}
   * handles the two labels of the compute capability.
   */
  List<Requirement> exclusions() {
    List<Requirement> exclusions = new ArrayList<>();
    for (String key : List.of(DiscoveryLabels.DRIVER_BRANCH, DiscoveryLabels.OLD_DRIVER_BRANCH)) {
      Stream<String> branches =
          Stream.of(
                  DriverBranches.known().stream().map(String::valueOf),
                  seenValues(DiscoveryLabels.DRIVER_BRANCH),
                  seenValues(DiscoveryLabels.OLD_DRIVER_BRANCH))
              .flatMap(values -> values);
      exclude(key, branches.sorted(NUMERIC).filter(this::unfitBranch), exclusions);
    }
    ask.demand().byResource().keySet().stream()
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
              .filter(
                  label -> label.getKey().key().equals(key) && unfit(GpuFacts.of(label.getValue())))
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
                        .isPresent()),
        exclusions);
    if (unfit(GpuFacts.ofUnit(resource, null, Sharing.TIME_SLICING))) {
      exclude(
          prefix + DiscoveryLabels.SHARING_SUFFIX, Stream.of("mps", "time-slicing"), exclusions);
    }
  }

  private boolean unfitBranch(String branch) {
    return Version.driver(branch)
        .filter(driver -> unfit(GpuFacts.of(new StatedFacts(null, null, null, driver, null))))
        .isPresent();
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
    return Rules.judge(ask, facts).objections().stream()
        .anyMatch(
            refusal ->
                !refusal.code().equals(ReasonCode.FACT_UNKNOWN) && !onAnyNode.contains(refusal));
  }
}
