package io.gpuusher.core.gpu.topology;

import java.util.List;

/**
 * One container's GPUs. The kubelet serves a pod's containers one by one, init containers first.
 *
 * @param reusable an init container that ends, so that later containers get its GPUs first
 */
public record ContainerGpuRequest(int gpus, boolean reusable) {
  public static List<ContainerGpuRequest> single(int gpus) {
    return List.of(new ContainerGpuRequest(gpus, false));
  }

  /** How many GPUs a pod with these containers holds. */
  public static int total(List<ContainerGpuRequest> claims) {
    int held = 0;
    int spare = 0;
    for (ContainerGpuRequest claim : claims) {
      int reused = Math.min(spare, claim.gpus());
      held += claim.gpus() - reused;
      spare += (claim.reusable() ? claim.gpus() : 0) - reused;
    }
    return held;
  }
}
