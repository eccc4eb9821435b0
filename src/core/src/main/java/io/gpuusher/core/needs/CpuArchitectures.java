package io.gpuusher.core.needs;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.List;

/**
 * Requires a CPU architecture for which the image is built. On any other node, either the image
 * pull or the container's first process fails.
 *
 * @param names the sorted architectures, spelled as in the label {@code kubernetes.io/arch}
 */
public record CpuArchitectures(List<String> names) implements Condition {
  static CpuArchitectures read(String value) {
    return new CpuArchitectures(List.of(value.split(",", -1)));
  }

  @Override
  public NeedKind kind() {
    return NeedKind.CPU_ARCHITECTURE;
  }

  @Override
  public String value() {
    return String.join(",", names);
  }

  @Override
  public String what() {
    return "the CPU architecture " + Text.plain(String.join(" or ", names), 80);
  }

  @Override
  public void check(GpuDemand demand, GpuFacts node, Findings findings) {
    if (!node.architecture().isEmpty() && !names.contains(node.architecture())) {
      findings.unmet(
          ReasonCode.IMAGE_ARCHITECTURE_MISMATCH,
          "the architecture " + node.architecture(),
          "build the image for linux/" + node.architecture() + " too");
    }
  }
}
