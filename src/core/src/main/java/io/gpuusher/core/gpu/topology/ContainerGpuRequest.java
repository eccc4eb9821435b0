package io.gpuusher.core.gpu.topology;

import java.util.List;

/**
 * The number of GPUs that one container requests. The kubelet allocates them container by
 * container, beginning with the init containers.
 *
 * @param reusable whether this is an init container that ends, so that later containers get its
 *     GPUs first
 */
public record ContainerGpuRequest(int gpus, boolean reusable) {
  public static List<ContainerGpuRequest> single(int gpus) {
    return List.of(new ContainerGpuRequest(gpus, false));
  }

  /** Returns how many GPUs a pod with these containers holds. */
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
