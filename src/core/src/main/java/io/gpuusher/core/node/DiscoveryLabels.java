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

/** The labels of GPU Feature Discovery, in its present and its older spelling. */
public record DiscoveryLabels(Map<String, String> labels) {
  public static final String CAPABILITY_MAJOR = "nvidia.com/gpu.compute.major";
  public static final String CAPABILITY_MINOR = "nvidia.com/gpu.compute.minor";
  public static final String DRIVER_BRANCH = "nvidia.com/cuda.driver-version.major";
  public static final String OLD_DRIVER_BRANCH = "nvidia.com/cuda.driver.major";
  public static final String MEMORY_SUFFIX = ".memory";
  public static final String SHARING_SUFFIX = ".sharing-strategy";

  private static final String PRODUCT = "nvidia.com/gpu.product";
  private static final String SHARED_PRODUCT = "-SHARED";

  /** Upgrade states from the cordon until done. Before them the node is only queued. */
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

  /** The "runtime" labels hold the CUDA version of the driver. A major alone says too little. */
  private Optional<Version> cuda(String prefix) {
    return version(
        labels,
        prefix,
        "revision",
        text -> text.contains(".") ? Version.cuda(text) : Optional.empty());
  }

  /** From {@code full}, or else from as many leading parts as there are. */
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

  /** {@code mig.strategy=single} is on most nodes; only the product shows that MIG is in use. */
  boolean isSliced() {
    return label(PRODUCT).contains("-MIG-");
  }

  /** How the resource is replicated, if it is. */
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

  /** The units of {@code nvidia.com/gpu} that the labels account for; zero when they do not say. */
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
