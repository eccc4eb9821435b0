package io.gpuusher.core.node;

import io.gpuusher.core.pod.GpuDemand;
import java.util.List;

/**
 * The devices that a node offers in the ResourceSlices of NVIDIA's DRA driver. No UUID is kept
 * here, so nodes of one kind have equal values.
 *
 * @param devices in the order of their PCI addresses, which is how nvidia-smi numbers them
 * @param serveResource whether the node also serves pods that request {@code nvidia.com/gpu}
 *     without a claim
 */
public record Slices(List<SliceDevice> devices, boolean serveResource) {
  public static final Slices NONE = new Slices(List.of(), true);

  public boolean isEmpty() {
    return devices.isEmpty();
  }

  /**
   * Returns whether the node offers GPUs in the way that the pod requests them: through a claim, or
   * as an extended resource.
   */
  public boolean canServe(GpuDemand demand) {
    return demand.claimed().count() > 0
        ? devices.stream().anyMatch(it -> demand.claimed().accepts(it.isMig()))
        : serveResource;
  }

  /** Returns the devices that the pod's device classes accept, tainted or not. */
  public List<SliceDevice> acceptedBy(GpuDemand demand) {
    return devices.stream().filter(it -> demand.claimed().accepts(it.isMig())).toList();
  }

  public List<SliceDevice> allocatedTo(GpuDemand demand) {
    return devices.stream().filter(it -> demand.claimed().devices().contains(it.name())).toList();
  }

  long tainted() {
    return devices.stream().filter(it -> !it.taint().isEmpty()).count();
  }
}
