package io.gpuusher.core.node;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.pod.GpuResources;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Reads the node labels of NVIDIA's GPU Feature Discovery, in their present and their older
 * spelling.
 */
public record DiscoveryLabels(Map<String, String> labels) {
  public static final String PRODUCT = "nvidia.com/gpu.product";
  public static final String CAPABILITY_MAJOR = "nvidia.com/gpu.compute.major";
  public static final String CAPABILITY_MINOR = "nvidia.com/gpu.compute.minor";
  public static final String DRIVER_BRANCH = "nvidia.com/cuda.driver-version.major";
  public static final String OLD_DRIVER_BRANCH = "nvidia.com/cuda.driver.major";
  public static final String MEMORY_SUFFIX = ".memory";
  public static final String SHARING_SUFFIX = ".sharing-strategy";

  private static final String SLICED_PRODUCT = "-MIG-";
  private static final String SHARED_PRODUCT = "-SHARED";

  /**
   * The GPU Operator's driver upgrade states from the cordon until the upgrade is done. In earlier
   * states the node is only queued, and still takes pods.
   */
  private static final Set<String> UPGRADING =
      Set.of(
          "cordon-required",
          "wait-for-jobs-required",
          "pod-deletion-required",
          "drain-required",
          "node-maintenance-required",
          "post-maintenance-required",
          "pod-restart-required",
          "validation-required",
          "uncordon-required",
          "upgrade-failed");

  /**
   * Returns whether a value of {@link #PRODUCT} names a whole card, and no share or slice of one.
   */
  public static boolean isWholeCard(String product) {
    return !product.endsWith(SHARED_PRODUCT) && !product.contains(SLICED_PRODUCT);
  }

  public StatedFacts facts() {
    String product = label(PRODUCT);
    String model =
        product.endsWith(SHARED_PRODUCT)
            ? product.substring(0, product.length() - SHARED_PRODUCT.length())
            : product;
    return new StatedFacts(
        model.isEmpty() ? null : model,
        Capability.parse(label(CAPABILITY_MAJOR) + "." + label(CAPABILITY_MINOR)).orElse(null),
        MemoryRange.ofLabel(label(GpuResources.WHOLE + MEMORY_SUFFIX))
            .or(() -> MemoryRange.ofMigProfile(product))
            .orElse(null),
        version(labels, "nvidia.com/cuda.driver-version.", "revision", Version::driver)
            .or(() -> version(labels, "nvidia.com/cuda.driver.", "rev", Version::driver))
            .orElse(null),
        cuda("nvidia.com/cuda.runtime-version.")
            .or(() -> cuda("nvidia.com/cuda.runtime."))
            .orElse(null));
  }

  /**
   * Reads the newest CUDA version that the driver supports, which the labels call "runtime". A
   * major version without a minor is ignored as too vague.
   */
  private Optional<Version> cuda(String prefix) {
    return version(
        labels,
        prefix,
        "revision",
        text -> text.contains(".") ? Version.cuda(text) : Optional.empty());
  }

  /**
   * Reads a version from the key {@code full}, or else joins as many of its leading parts as are
   * present.
   */
  static Optional<Version> version(
      Map<String, String> values,
      String prefix,
      String lastPart,
      Function<String, Optional<Version>> parse) {
    String joined =
        Stream.of("major", "minor", lastPart)
            .map(part -> values.getOrDefault(prefix + part, ""))
            .takeWhile(part -> part.matches("\\d+"))
            .collect(joining("."));
    return parse.apply(values.getOrDefault(prefix + "full", "")).or(() -> parse.apply(joined));
  }

  Map<String, MemoryRange> sliceMemory() {
    Map<String, MemoryRange> slices = new HashMap<>();
    labels.forEach(
        (key, value) -> {
          if (GpuResources.isMig(key) && key.endsWith(MEMORY_SUFFIX)) {
            MemoryRange.ofLabel(value)
                .ifPresent(
                    memory ->
                        slices.put(
                            key.substring(0, key.length() - MEMORY_SUFFIX.length()), memory));
          }
        });
    return Map.copyOf(slices);
  }

  /**
   * Returns whether {@code nvidia.com/gpu} means a MIG slice here. Most nodes have {@code
   * mig.strategy=single} without using MIG, so only the product label can tell.
   */
  boolean isSliced() {
    return label(PRODUCT).contains(SLICED_PRODUCT);
  }

  /** Returns whether the resource is shared by time-slicing or by MPS, or nothing if by neither. */
  Optional<Sharing> replication(String resource) {
    String name = GpuResources.unshared(resource);
    String strategy = label(name + SHARING_SUFFIX);
    if (strategy.equals("mps")) {
      return Optional.of(Sharing.MPS);
    }
    boolean sliced =
        strategy.equals("time-slicing")
            || number(name + ".replicas") > 1
            || label(name + ".product").endsWith(SHARED_PRODUCT);
    return sliced ? Optional.of(Sharing.TIME_SLICING) : Optional.empty();
  }

  /**
   * Returns the number of units of {@code nvidia.com/gpu} that the labels account for, or zero if
   * they do not say.
   */
  long describedUnits() {
    boolean replicasUnknown =
        replication(GpuResources.WHOLE).isPresent() && number("nvidia.com/gpu.replicas") < 2;
    return replicasUnknown
        ? 0
        : number("nvidia.com/gpu.count") * Math.max(1, number("nvidia.com/gpu.replicas"));
  }

  String upgrade() {
    String state = label("nvidia.com/gpu-driver-upgrade-state");
    return UPGRADING.contains(state) ? state : "";
  }

  long number(String key) {
    return label(key).matches("\\d{1,6}") ? Long.parseLong(label(key)) : 0;
  }

  private String label(String key) {
    return labels.getOrDefault(key, "");
  }
}
