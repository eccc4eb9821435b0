package io.gpuusher.core.workload.image;

import java.util.List;

/** The environment variables that say what a container needs. No others are kept. */
public final class CudaVariables {
  public static final String VERSION = "CUDA_VERSION";
  public static final String REQUIRE_PREFIX = "NVIDIA_REQUIRE_";
  public static final String REQUIRE_CUDA = "NVIDIA_REQUIRE_CUDA";
  public static final String DISABLE_REQUIRE = "NVIDIA_DISABLE_REQUIRE";

  public static final String DRIVER_CAPABILITIES = "NVIDIA_DRIVER_CAPABILITIES";

  /** With either of these, an engine never asks the hub, and so its files may be any. */
  public static final List<String> HUB_OFFLINE = List.of("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE");

  /** In order of trust. */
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

  /** The container toolkit skips the JetPack variables, which hold no expression. */
  public static boolean isRequirement(String name) {
    return name.startsWith(REQUIRE_PREFIX) && !name.startsWith("NVIDIA_REQUIRE_JETPACK");
  }
}
