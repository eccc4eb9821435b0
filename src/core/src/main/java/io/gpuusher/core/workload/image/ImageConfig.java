package io.gpuusher.core.workload.image;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * What an image's config says of its needs.
 *
 * @param envByArchitecture the {@link CudaVariables} of each Linux platform of the image, keyed as
 *     {@code kubernetes.io/arch} spells it. Among them stands its {@link KernelLabel}, under that
 *     label's key.
 * @param entrypoint this and the following are those of amd64, or else of any platform
 * @param installs the lines of its history that {@link #isInstall} keeps, oldest first
 * @param architectures all those for which the image is built, whether or not they were read; empty
 *     when unknown
 */
public record ImageConfig(
    Map<String, Map<String, String>> envByArchitecture,
    List<String> entrypoint,
    List<String> cmd,
    List<String> installs,
    Set<String> architectures) {
  /** The CPU architectures for which NVIDIA makes drivers. */
  public static final Set<String> GPU_ARCHITECTURES = Set.of("amd64", "arm64");

  private static final Pattern INSTALL =
      Pattern.compile("\\b(?:pip[\\d.]*|conda|mamba|micromamba) .{0,80}?\\b(?:un)?install ");

  public ImageConfig {
    envByArchitecture = Map.copyOf(envByArchitecture);
  }

  /** One whose index has not been read to its end. */
  public ImageConfig(
      Map<String, Map<String, String>> envByArchitecture,
      List<String> entrypoint,
      List<String> cmd,
      List<String> installs) {
    this(envByArchitecture, entrypoint, cmd, installs, Set.of());
  }

  /** One with only variables. */
  public ImageConfig(Map<String, Map<String, String>> envByArchitecture) {
    this(envByArchitecture, List.of(), List.of(), List.of());
  }

  public ImageConfig withKernels(String architecture, Optional<KernelLabel> kernels) {
    Map<String, String> env = new HashMap<>(envByArchitecture.getOrDefault(architecture, Map.of()));
    env.remove(KernelLabel.KEY);
    kernels.ifPresent(label -> env.put(KernelLabel.KEY, label.toString()));
    Map<String, Map<String, String>> all = new HashMap<>(envByArchitecture);
    all.put(architecture, Map.copyOf(env));
    return new ImageConfig(all, entrypoint, cmd, installs, architectures);
  }

  public ImageConfig builtFor(Set<String> names) {
    return new ImageConfig(envByArchitecture, entrypoint, cmd, installs, Set.copyOf(names));
  }

  /** Whether a {@code created_by} line may install Python packages. */
  public static boolean isInstall(String line) {
    return INSTALL.matcher(line).find();
  }
}
