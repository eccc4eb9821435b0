package io.gpuusher.core.needs;

import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.OptionalInt;

/** Requires a minimum version of the NVIDIA driver. */
public record MinDriver(Version version) implements Condition {
  static MinDriver read(String value) {
    return new MinDriver(
        Version.driver(Text.fold(value))
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "expected a driver version such as 550 or 550.54.15")));
  }

  @Override
  public NeedKind kind() {
    return NeedKind.MIN_DRIVER;
  }

  @Override
  public String value() {
    return version.toString();
  }

  @Override
  public String what() {
    return "driver " + version;
  }

  @Override
  public void check(GpuDemand demand, GpuFacts node, Findings findings) {
    Version driver = node.driver();
    OptionalInt order = driver == null ? OptionalInt.empty() : driver.compareDriverTo(version);
    if (driver == null || order.isEmpty()) {
      findings.unknown("a driver of unknown version");
    } else if (order.getAsInt() < 0) {
      String shown =
          driver.major() == version.major() ? driver.text() : String.valueOf(driver.major());
      findings.unmet(
          ReasonCode.DRIVER_TOO_OLD,
          "driver " + shown,
          "upgrade the driver to " + version + " or later");
    }
  }

  @Override
  public boolean covers(Condition other) {
    return other instanceof MinDriver less && version.atLeast(less.version);
  }
}
