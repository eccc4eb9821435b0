package io.gpuusher.core.needs;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.CudaArchs;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.List;
import java.util.Map;

/**
 * Requires a GPU that can run the CUDA kernels that were compiled into the image.
 *
 * @param complete whether {@code archs} lists all the image's kernels. A variable such as {@code
 *     TORCH_CUDA_ARCH_LIST} only tells a compiler what to build next, so it is not complete, and it
 *     refuses only a GPU that is older than everything it lists
 */
public record Kernels(CudaArchs archs, boolean complete) implements Condition {
  private static final String COMPLETE = "complete";

  static Kernels read(String value, Map<String, String> options) {
    return new Kernels(CudaArchs.parse(value), options.containsKey(COMPLETE));
  }

  @Override
  public NeedKind kind() {
    return NeedKind.CUDA_ARCHS;
  }

  @Override
  public String value() {
    return archs.toString();
  }

  @Override
  public Map<String, String> options() {
    return complete ? Map.of(COMPLETE, "true") : Map.of();
  }

  @Override
  public String what() {
    return "a GPU that runs kernels for " + Text.plain(value(), 80);
  }

  @Override
  public void check(GpuDemand demand, GpuFacts node, Findings findings) {
    List<Capability> missed =
        node.capabilities().stream().filter(gpu -> !archs.runOn(gpu)).toList();
    if (missed.isEmpty()) {
      findings.unlessCapabilityKnown(node);
      if (!findings.isDeclared() && node.capabilities().stream().anyMatch(archs::onlyPtxFor)) {
        findings.add(
            ReasonCode.NO_KERNEL_IMAGE,
            Effect.LOW_DOUBT,
            "a newer GPU, for which the driver must compile them from PTX",
            "to start faster, use an image that is built for this GPU");
      }
    }
    for (Capability gpu : missed) {
      String found = "compute capability " + gpu;
      String fix = "build the image for " + gpu + " too, or use another GPU model";
      if (complete || findings.isDeclared() || archs.allNewerThan(gpu)) {
        findings.unmet(ReasonCode.NO_KERNEL_IMAGE, found, fix);
      } else {
        findings.add(ReasonCode.NO_KERNEL_IMAGE, Effect.HIGH_DOUBT, found, fix);
      }
    }
  }
}
