package io.gpuusher.core.needs;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Feature;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * Requires a minimum compute capability, which is either stated as a number or follows from
 * features such as bf16 or FP8.
 */
public record MinCapability(Capability capability, List<Feature> features) implements Condition {
  private static final Pattern SEPARATOR = Pattern.compile("[,;\\s]+");

  public static MinCapability of(List<Feature> features) {
    return new MinCapability(
        Collections.max(features.stream().map(Feature::leastCapability).toList()), features);
  }

  static MinCapability read(String value) {
    return new MinCapability(
        Capability.parse(Text.fold(value))
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "expected a compute capability such as 8.6, 8 or sm_86")),
        List.of());
  }

  static MinCapability readFeatures(String value) {
    List<String> words = SEPARATOR.splitAsStream(value).filter(word -> !word.isEmpty()).toList();
    return of(
        (words.isEmpty() ? List.of(value) : words)
            .stream().map(word -> Words.parse(Feature.class, word)).distinct().sorted().toList());
  }

  @Override
  public NeedKind kind() {
    return features.isEmpty() ? NeedKind.MIN_COMPUTE_CAPABILITY : NeedKind.FEATURES;
  }

  @Override
  public String value() {
    return features.isEmpty()
        ? capability.toString()
        : features.stream().map(Words::of).collect(joining(","));
  }

  @Override
  public String what() {
    return features.equals(List.of(Feature.NVENC))
        ? "a video encoder"
        : "compute capability " + capability + (features.isEmpty() ? "" : " for " + value());
  }

  @Override
  public void check(GpuDemand demand, GpuFacts node, Findings findings) {
    String without =
        features.isEmpty() || findings.isDeclared()
            ? ""
            : ", or run the workload without " + value();
    require(
        capability,
        "",
        "use a GPU of compute capability " + capability + " or later" + without,
        node,
        findings);
    node.capabilities().stream()
        .filter(gpu -> features.stream().anyMatch(it -> it.isLeftOutOf(gpu)))
        .findFirst()
        .ifPresent(
            gpu ->
                findings.unmet(
                    ReasonCode.NO_VIDEO_ENCODER,
                    "compute capability " + gpu + ", whose GPUs have no NVENC",
                    "use a GPU such as an L4 or an A10, or a software encoder"));
    if (encodesVideo() && isSliceWithoutMediaEngines(demand, node)) {
      findings.unmet(
          ReasonCode.NO_VIDEO_ENCODER,
          "MIG slices without media engines",
          "use a MIG profile that does not end in -me, or a software encoder");
    }
  }

  /**
   * A MIG profile that ends in {@code -me} has no video encoder. The profile is part of the
   * resource name or, under MIG's {@code single} strategy, of the product label.
   */
  private static boolean isSliceWithoutMediaEngines(GpuDemand demand, GpuFacts node) {
    String resource = GpuResources.unshared(demand.mainResource());
    String profile = GpuResources.isMig(resource) ? resource : Objects.toString(node.model(), "");
    return profile.endsWith("gb-me") || profile.endsWith("gb-me-SHARED");
  }

  public boolean encodesVideo() {
    return features.contains(Feature.NVENC);
  }

  @Override
  public boolean covers(Condition other) {
    return kind() == other.kind()
        && other instanceof MinCapability less
        && capability.atLeast(less.capability)
        && (encodesVideo() || !less.encodesVideo());
  }

  static void require(Capability least, String why, String fix, GpuFacts node, Findings findings) {
    node.capabilities().stream()
        .filter(gpu -> !gpu.atLeast(least))
        .findFirst()
        .ifPresentOrElse(
            gpu ->
                findings.unmet(
                    ReasonCode.COMPUTE_CAPABILITY_TOO_LOW, "compute capability " + gpu + why, fix),
            () -> findings.unlessCapabilityKnown(node));
  }
}
