package io.gpuusher.core.needs;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.DriverBranches;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.Map;
import java.util.Optional;

/**
 * Requires a driver that supports a CUDA version. Depending on {@code compatibility} and on the
 * evidence in {@code older}, an older driver gives a doubt instead of a refusal.
 */
public record MinCuda(Version version, CudaCompatibility compatibility, OlderDrivers older)
    implements Condition {
  private static final String AT_RISK = " (at risk, not certain to fail)";

  static final String RELAXED = "relaxed";
  private static final String AUTO = "auto";
  private static final Capability LEAST_FOR_CUDA_13 = new Capability(7, 5);

  public static MinCuda of(Version version) {
    return new MinCuda(version, CudaCompatibility.STRICT, OlderDrivers.NONE);
  }

  static MinCuda read(String value, Map<String, String> options) {

    return new MinCuda(
        Version.cuda(Text.fold(value))
            .orElseThrow(
                () ->
                    new IllegalArgumentException("expected a CUDA version such as 12.4 or 12.4.1")),
        options.containsKey(RELAXED)
            ? CudaCompatibility.RELAXED
            : options.containsKey(AUTO) ? CudaCompatibility.AUTO : CudaCompatibility.STRICT,
        OlderDrivers.read(options));
  }

  @Override
  public NeedKind kind() {
    return NeedKind.MIN_CUDA;
  }

  @Override
  public String value() {
    return version.toString();
  }

  @Override
  public Map<String, String> options() {
    Map<String, String> options = older.options();
    if (compatibility != CudaCompatibility.STRICT) {
      options.put(Words.of(compatibility), "true");
    }
    return options;
  }

  @Override
  public String what() {
    return "CUDA " + version;
  }

  @Override
  public void check(GpuDemand demand, GpuFacts node, Findings findings) {
    if (version.major() >= 13) {
      MinCapability.require(
          LEAST_FOR_CUDA_13,
          ", which CUDA 13 dropped",
          "use an image of CUDA 12, or a GPU of compute capability 7.5 or later",
          node,
          findings);
    }
    Version cuda = node.cuda();
    if (cuda != null) {
      if (!cuda.atLeast(version)) {
        tooOld(cuda, node, findings);
      }
    } else if (Optional.ofNullable(node.driver())
        .flatMap(DriverBranches::leastCudaOf)
        .filter(least -> least.atLeast(version))
        .isEmpty()) {
      findings.unknown("a driver of unknown CUDA version");
    }
  }

  @Override
  public boolean covers(Condition other) {
    return other instanceof MinCuda less
        && version.atLeast(less.version)
        && (compatibility == CudaCompatibility.STRICT
            || (compatibility == less.compatibility
                && (older.equals(OlderDrivers.NONE) || older.equals(less.older))));
  }

  private void tooOld(Version cuda, GpuFacts node, Findings findings) {
    Version driver = node.driver();
    String found =
        (driver == null
                ? "a driver that supports "
                : "driver " + driver.major() + ", which supports ")
            + cuda;
    String fix =
        "upgrade the driver"
            + DriverBranches.firstSupporting(version)
                .map(branch -> " to " + branch + " or later")
                .orElse("")
            + (findings.isDeclared()
                ? ""
                : DriverBranches.newestToolkitFor(cuda)
                    .map(
                        toolkit -> ", or use an image or packages of CUDA " + toolkit + " or older")
                    .orElse(""));
    int behind = version.major() - cuda.major();
    Optional<String> evidence =
        older.evidenceFor(node, behind).filter(it -> compatibility == CudaCompatibility.AUTO);
    if (evidence.isPresent()
        || (compatibility == CudaCompatibility.RELAXED
            && (behind == 0 || older.imageAllowsDriverOf(node)))) {
      findings.add(
          ReasonCode.DRIVER_TOO_OLD,
          Effect.LOW_DOUBT,
          found + evidence.map(why -> ", but " + why).orElse(""),
          fix);
    } else if (behind == 0 && older.onlyByTag()) {
      // Within one CUDA major version, an older driver runs compiled kernels, but cannot compile
      // those that are shipped as PTX.
      findings.add(
          ReasonCode.DRIVER_TOO_OLD,
          older.cubins() == null ? Effect.MEDIUM_DOUBT : Effect.HIGH_DOUBT,
          found + ", and the framework's own kernels may still run there",
          fix);
    } else if (behind == 0 && !older.toolkitRefuses(node)) {
      findings.unmet(
          ReasonCode.DRIVER_TOO_OLD,
          found + AT_RISK,
          fix + ", or accept the risk with gpu-usher.io/cuda-compatibility: relaxed");
    } else {
      findings.unmet(ReasonCode.DRIVER_TOO_OLD, found, fix);
    }
  }
}
