package io.gpuusher.core.pod;

import io.gpuusher.core.text.Glob;
import java.util.List;
import java.util.Optional;

/** The resource names, and the DRA device classes, that count as GPUs. */
public record GpuResources(List<Glob> patterns, List<String> deviceClasses) {
  /** The name of NVIDIA's DRA driver, which is also the name of its device class for whole GPUs. */
  public static final String DRIVER = "gpu.nvidia.com";

  public static final String MIG_CLASS = "mig.nvidia.com";

  public static final String WHOLE = "nvidia.com/gpu";
  public static final String MIG_PREFIX = "nvidia.com/mig-";
  public static final String SHARED_SUFFIX = ".shared";

  /** With {@code DRAExtendedResource}, this prefix turns any device class into a resource name. */
  private static final String CLASS_PREFIX = "deviceclass.resource.kubernetes.io/";

  public static final GpuResources DEFAULT =
      of(List.of(WHOLE, WHOLE + SHARED_SUFFIX, MIG_PREFIX + "*"));

  public static GpuResources of(List<String> patterns) {
    return new GpuResources(patterns.stream().map(Glob::new).toList(), List.of(DRIVER, MIG_CLASS));
  }

  public boolean includes(String resource) {
    for (Glob pattern : patterns) {
      if (pattern.matches(resource)) {
        return true;
      }
    }
    return deviceClassOf(resource).isPresent();
  }

  /**
   * Returns the GPU device class that a resource such as {@code
   * deviceclass.resource.kubernetes.io/CLASS} requests.
   */
  public Optional<String> deviceClassOf(String resource) {
    return resource.startsWith(CLASS_PREFIX)
        ? Optional.of(resource.substring(CLASS_PREFIX.length())).filter(deviceClasses::contains)
        : Optional.empty();
  }

  public static boolean isMig(String resource) {
    return resource.startsWith(MIG_PREFIX);
  }

  /**
   * Strips the suffix {@code .shared}. GPU Feature Discovery labels a renamed resource under its
   * original name.
   */
  public static String unshared(String resource) {
    return resource.endsWith(SHARED_SUFFIX)
        ? resource.substring(0, resource.length() - SHARED_SUFFIX.length())
        : resource;
  }
}
