package io.gpuusher.core.inference;

import io.gpuusher.core.gpu.cuda.CudaArchs;
import io.gpuusher.core.gpu.cuda.RequireExpression;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.needs.MinCuda;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.NeedKind;
import io.gpuusher.core.needs.Requires;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.workload.image.CudaVariables;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Finds the needs in one set of environment variables, which are either a container's own or its
 * image's.
 *
 * @param required whether the container toolkit will check the {@code NVIDIA_REQUIRE_*} variables,
 *     which {@code NVIDIA_DISABLE_REQUIRE} turns off
 */
record Environment(
    Map<String, String> variables, boolean required, Function<String, Source> source) {
  private static final Set<String> GO_TRUE = Set.of("1", "t", "T", "true", "True", "TRUE");

  static boolean isTrue(String value) {
    return GO_TRUE.contains(value);
  }

  void read(Evidence evidence) {
    if (variables.isEmpty()) {
      return;
    }
    CudaVariables.ARCH_LISTS.stream()
        .filter(name -> !CudaArchs.namesNothing(variables.getOrDefault(name, "")))
        .forEach(name -> need(NeedKind.CUDA_ARCHS, name, evidence).ifPresent(evidence::add));
    // The higher of CUDA_VERSION and the cuda>= term counts, because NGC images say cuda>=9.0
    // whatever their version.
    Optional<Need> stated = need(NeedKind.MIN_CUDA, CudaVariables.VERSION, evidence);
    Optional<Need> floor =
        cudaRequirement(evidence)
            .flatMap(RequireExpression::cudaFloor)
            .map(version -> Need.of(MinCuda.of(version), source.apply(CudaVariables.REQUIRE_CUDA)));
    stated
        .filter(need -> floor.isEmpty() || need.replaces(floor.get()))
        .or(() -> floor)
        .ifPresent(evidence::add);
    variables.keySet().stream()
        .filter(name -> required && CudaVariables.isRequirement(name))
        .sorted()
        .forEach(name -> need(NeedKind.NVIDIA_REQUIRE, name, evidence).ifPresent(evidence::add));
  }

  /**
   * Returns the higher of {@code CUDA_VERSION} and the {@code cuda>=} term of {@code
   * NVIDIA_REQUIRE_CUDA}.
   */
  Optional<Version> cuda() {
    var unheard = new Evidence(text -> {}, text -> {});
    return Stream.concat(
            Version.cuda(variables.getOrDefault(CudaVariables.VERSION, "")).stream(),
            cudaRequirement(unheard).flatMap(RequireExpression::cudaFloor).stream())
        .max(Comparator.naturalOrder());
  }

  Optional<RequireExpression> cudaRequirement(Evidence evidence) {
    return need(NeedKind.NVIDIA_REQUIRE, CudaVariables.REQUIRE_CUDA, evidence)
        .filter(need -> required)
        .map(need -> ((Requires) need.condition()).expression());
  }

  private Optional<Need> need(NeedKind kind, String name, Evidence evidence) {
    String value = variables.getOrDefault(name, "");
    try {
      return value.isBlank() ? Optional.empty() : Optional.of(kind.read(value, source.apply(name)));
    } catch (IllegalArgumentException e) {
      evidence.warn(
          "skipped "
              + Text.plain(name, 64)
              + "="
              + Text.quote(value)
              + " ("
              + source.apply(name)
              + "): "
              + e.getMessage());
      return Optional.empty();
    }
  }
}
