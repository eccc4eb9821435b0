package io.gpuusher.core.inference;

import io.gpuusher.core.gpu.cuda.Constraint;
import io.gpuusher.core.gpu.cuda.CudaArchs;
import io.gpuusher.core.gpu.cuda.RequireExpression;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.needs.Certainty;
import io.gpuusher.core.needs.CudaCompatibility;
import io.gpuusher.core.needs.Kernels;
import io.gpuusher.core.needs.MinCuda;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.NeedKind;
import io.gpuusher.core.needs.OlderDrivers;
import io.gpuusher.core.needs.Requires;
import io.gpuusher.core.needs.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the needs of one GPU container. It runs every {@link NeedSource}, and then reconciles what
 * they say about the driver: it drops {@code NVIDIA_REQUIRE_*} expressions that other needs
 * replace, and attaches the evidence about older drivers to each CUDA need.
 */
final class ContainerNeeds {
  private static final Map<NeedKind, Constraint.Key> OVERRIDES =
      Map.of(
          NeedKind.MIN_CUDA,
          Constraint.Key.CUDA,
          NeedKind.MIN_DRIVER,
          Constraint.Key.DRIVER,
          NeedKind.MIN_COMPUTE_CAPABILITY,
          Constraint.Key.ARCH);

  private ContainerNeeds() {}

  static List<Need> of(ContainerInfo container, CudaCompatibility fallback, Evidence evidence) {
    NeedSource.ALL.forEach(source -> source.read(container, evidence));
    CudaCompatibility compatibility =
        container.declarations().stream()
            .flatMap(it -> Stream.ofNullable(it.compatibility()))
            .findFirst()
            .orElse(fallback);
    Optional<RequireExpression> required =
        container
            .ownVariables()
            .cudaRequirement(evidence)
            .or(() -> container.imageVariables().cudaRequirement(evidence));
    List<Constraint.Key> overridden =
        evidence.needs().stream()
            .filter(need -> need.certainty() == Certainty.DECLARED)
            .flatMap(need -> Stream.ofNullable(OVERRIDES.get(need.kind())))
            .toList();
    List<Need> needs = new ArrayList<>();
    for (Need need : evidence.needs()) {
      if (need.condition() instanceof Requires requires) {
        RequireExpression expression = requires.expression();
        boolean settled =
            required.equals(Optional.of(expression))
                && evidence.needs().stream().anyMatch(it -> standsFor(it, expression));
        if (!settled && !overridden.containsAll(expression.keys())) {
          needs.add(
              need.with(new Requires(expression, compatibility == CudaCompatibility.RELAXED)));
        }
      } else if (need.condition() instanceof MinCuda cuda) {
        // A declared CUDA version is meant literally, so "auto" does not admit older drivers for
        // it.
        CudaCompatibility applied =
            compatibility == CudaCompatibility.AUTO && need.certainty() == Certainty.DECLARED
                ? CudaCompatibility.STRICT
                : compatibility;
        needs.add(
            need.with(
                new MinCuda(
                    cuda.version(),
                    applied,
                    older(need, cuda.version(), applied, required, container, evidence))));
      } else {
        needs.add(need);
      }
    }
    if (container.launch().ownEnvironment()) {
      needs.replaceAll(need -> isOfImagesBuild(need) ? need.asLikely() : need);
    }
    return needs;
  }

  /**
   * Returns whether a need holds only for the packages in the image, which a pod's own virtual
   * environment replaces. The container toolkit's checks apply either way, since they run before
   * the container starts.
   */
  private static boolean isOfImagesBuild(Need need) {
    boolean ofImage =
        need.source().kind() == Source.Kind.IMAGE || need.source().kind() == Source.Kind.TAG;
    return ofImage
        && (need.condition() instanceof Kernels
            || (need.condition() instanceof MinCuda cuda && !cuda.older().checked()));
  }

  /**
   * Returns whether a CUDA need makes the {@code NVIDIA_REQUIRE_CUDA} expression redundant, as is
   * usual. A wheel for an older CUDA version does not, because the container toolkit still checks
   * the expression.
   */
  private static boolean standsFor(Need need, RequireExpression expression) {
    return need.condition() instanceof MinCuda cuda
        && need.certainty() != Certainty.LIKELY
        && expression
            .cudaFloor()
            .filter(expression::satisfiedBy)
            .filter(
                floor ->
                    need.source().declared()
                        || need.source().kind() == Source.Kind.ENV
                        || (cuda.version().atLeast(floor)
                            && (floor.atLeast(cuda.version())
                                || expression.olderBranches().isEmpty())))
            .isPresent();
  }

  /**
   * Collects the evidence about older drivers. The driver branches in the image's expression count
   * only if that expression is for this CUDA version or a later one.
   */
  private static OlderDrivers older(
      Need need,
      Version version,
      CudaCompatibility compatibility,
      Optional<RequireExpression> required,
      ContainerInfo container,
      Evidence evidence) {
    Optional<RequireExpression> checked =
        required.filter(it -> it.cudaFloor().filter(floor -> floor.atLeast(version)).isPresent());
    RequireExpression branches = checked.flatMap(RequireExpression::olderBranches).orElse(null);
    if (compatibility != CudaCompatibility.AUTO) {
      return new OlderDrivers(checked.isPresent(), branches, null, false, false, Set.of());
    }
    boolean compat = container.build() != null && container.build().build().enablesCompat();
    CudaArchs cubins =
        evidence.needs().stream()
            .map(Need::condition)
            .filter(it -> it instanceof Kernels kernels && (kernels.complete() || compat))
            .map(it -> ((Kernels) it).archs())
            .findFirst()
            .orElse(null);
    boolean onlyByTag =
        need.source().kind() == Source.Kind.TAG && checked.isEmpty() && container.runsFramework();
    return new OlderDrivers(checked.isPresent(), branches, cubins, compat, onlyByTag, Set.of());
  }
}
