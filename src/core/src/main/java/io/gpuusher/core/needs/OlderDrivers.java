package io.gpuusher.core.needs;

import io.gpuusher.core.gpu.cuda.CudaArchs;
import io.gpuusher.core.gpu.cuda.RequireExpression;
import io.gpuusher.core.gpu.cuda.Truth;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.text.DataFile;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The evidence on whether a container runs on a driver that is older than its CUDA version. {@link
 * MinCuda} uses it to choose between a refusal and a doubt.
 *
 * @param checked whether the NVIDIA container toolkit checks this CUDA version, because the
 *     container's {@code NVIDIA_REQUIRE_CUDA} demands either it or one of {@code branches}
 * @param branches the alternatives of that expression that allow older driver branches, if any
 * @param cubins the GPU architectures for which the container's framework is built, if known
 * @param compat whether the image enables CUDA forward compatibility by itself, as NGC's framework
 *     images do
 * @param onlyByTag whether only the image's tag names the CUDA version, and the container runs a
 *     framework that ships its own kernels
 * @param runningOn the {@link GpuFacts#modelAndBranch} of nodes on which a pod of the image ran.
 *     This is empty except in a needs record that release 0.2.0 stored
 */
public record OlderDrivers(
    boolean checked,
    @Nullable RequireExpression branches,
    @Nullable CudaArchs cubins,
    boolean compat,
    boolean onlyByTag,
    Set<String> runningOn) {
  static final OlderDrivers NONE = new OlderDrivers(false, null, null, false, false, Set.of());

  static OlderDrivers read(Map<String, String> options) {
    return new OlderDrivers(
        options.containsKey("checked"),
        Optional.ofNullable(options.get("olderBranches"))
            .map(RequireExpression::parse)
            .orElse(null),
        Optional.ofNullable(options.get("cubins")).map(CudaArchs::parse).orElse(null),
        options.containsKey("compat"),
        options.containsKey("onlyByTag"),
        Set.copyOf(DataFile.words(options.getOrDefault("runningOn", ""))));
  }

  Map<String, String> options() {
    Map<String, String> options = new HashMap<>();
    options.put("checked", checked ? "true" : "");
    options.put("olderBranches", Objects.toString(branches, ""));
    options.put("cubins", Objects.toString(cubins, ""));
    options.put("compat", compat ? "true" : "");
    options.put("onlyByTag", onlyByTag ? "true" : "");
    options.put("runningOn", String.join(" ", new TreeSet<>(runningOn)));
    options.values().removeIf(String::isEmpty);
    return options;
  }

  /**
   * Returns whether the image's {@code NVIDIA_REQUIRE_CUDA} allows the node's driver branch and
   * brand of GPU.
   */
  boolean imageAllowsDriverOf(GpuFacts node) {
    return branches != null
        && node.driver() != null
        && branches.evaluate(new NodeTerms(node, false)) != Truth.NO;
  }

  boolean toolkitRefuses(GpuFacts node) {
    return checked && !imageAllowsDriverOf(node);
  }

  /**
   * Returns the reason why the container should run on the node's older driver, or empty if there
   * is no evidence. Forward compatibility counts only on data-centre GPUs, because NVIDIA does not
   * support it on consumer cards.
   */
  Optional<String> evidenceFor(GpuFacts node, int majorsBehind) {
    boolean dataCentre = Boolean.FALSE.equals(node.consumer());

    if (imageAllowsDriverOf(node) && (majorsBehind == 0 || dataCentre)) {
      return Optional.of("the image accepts that driver branch");
    }
    if (toolkitRefuses(node)) {
      return Optional.empty();
    }
    if (runningOn.contains(node.modelAndBranch())) {
      return Optional.of("a pod of the image runs on such a node");
    }
    if (compat && dataCentre && majorsBehind <= 1) {
      return Optional.of("the image has CUDA's forward compatibility libraries");
    }
    CudaArchs kernels = cubins;
    boolean compiled =
        kernels != null
            && !node.capabilities().isEmpty()
            && node.capabilities().stream().allMatch(kernels::hasCubinFor);
    return majorsBehind == 0 && compiled
        ? Optional.of("the build has code for that GPU")
        : Optional.empty();
  }
}
