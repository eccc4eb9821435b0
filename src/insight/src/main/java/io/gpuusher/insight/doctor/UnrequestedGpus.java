package io.gpuusher.insight.doctor;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.insight.manifest.Inventory;
import java.util.List;

/**
 * The doctor's check for pods that can use GPUs without requesting them, through {@code
 * NVIDIA_VISIBLE_DEVICES} or NVIDIA's runtime class. The scheduler still counts those GPUs as free.
 */
public final class UnrequestedGpus {
  private UnrequestedGpus() {}

  /** Runs the check. {@code ourClass} is the value of the setting {@code runtimeClass}. */
  public static List<Finding> check(Inventory inventory, Fleet fleet, String ourClass) {
    var findings = new FindingCollector();
    for (Inventory.PodWithoutRequest each : inventory.podsWithoutRequest()) {
      PodSpec spec = each.pod().spec();
      String name = spec.runtimeClassName();
      boolean underNvidia =
          (!name.isEmpty() && name.equals(ourClass))
              || fleet.cluster().handlerOf(name).startsWith("nvidia");
      if ((each.namesDevices() || underNvidia)
          && fleet.node(spec.nodeName()).filter(it -> it.node().isGpuNode()).isPresent()) {
        findings.add(
            Finding.Code.GPUS_WITHOUT_REQUEST,
            Finding.Severity.WARNING,
            each.pod(),
            "no GPU limit, but "
                + (each.namesDevices()
                    ? Container.VISIBLE_DEVICES + " set"
                    : "the runtime class " + name + ", under which a CUDA image sees every GPU")
                + ": the GPUs may be in use while they count as free",
            "request the GPU, or a share of it, under resources.limits; or set "
                + Container.VISIBLE_DEVICES
                + "=void");
      }
    }
    return findings.ranked();
  }
}
