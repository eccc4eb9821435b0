package io.gpuusher.core.workload.image;

import java.util.List;

/**
 * The environment variables from which needs are inferred. The decoders keep only these of an
 * image's variables, which saves memory and keeps secrets out of it.
 */
public final class CudaVariables {
  public static final String VERSION = "CUDA_VERSION";
  public static final String REQUIRE_PREFIX = "NVIDIA_REQUIRE_";
  public static final String REQUIRE_CUDA = "NVIDIA_REQUIRE_CUDA";
  public static final String DISABLE_REQUIRE = "NVIDIA_DISABLE_REQUIRE";

  public static final String DRIVER_CAPABILITIES = "NVIDIA_DRIVER_CAPABILITIES";

  /**
   * With either of these set, an engine loads local files, which may differ from those on the model
   * hub.
   */
  public static final List<String> HUB_OFFLINE = List.of("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE");

  /** The variables that list GPU architectures, from the most trusted to the least. */
  public static final List<String> ARCH_LISTS =
      List.of("TORCH_CUDA_ARCH_LIST", "CUDA_ARCH_LIST", "CUDAARCHS");

  private CudaVariables() {}

  public static boolean isRead(String name) {
    return name.equals(VERSION)
        || name.equals(DISABLE_REQUIRE)
        || isRequirement(name)
        || ARCH_LISTS.contains(name)
        || name.equals(DRIVER_CAPABILITIES)
        || HUB_OFFLINE.contains(name)
        || KnownImage.isVariable(name);
  }

  /**
   * Returns whether the container toolkit checks this variable. It skips the JetPack variables,
   * which hold no expression.
   */
  public static boolean isRequirement(String name) {
    return name.startsWith(REQUIRE_PREFIX) && !name.startsWith("NVIDIA_REQUIRE_JETPACK");
  }
}
