package io.gpuusher.core.workload.image;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The parts of an image's OCI config from which needs are inferred.
 *
 * @param envByArchitecture the {@link CudaVariables} of each Linux platform of the image, keyed as
 *     in {@code kubernetes.io/arch}. The platform's {@link KernelLabel} is included under the
 *     label's key
 * @param entrypoint the entrypoint. Like {@code cmd} and {@code installs}, it is that of amd64 or,
 *     failing that, of any platform
 * @param installs the lines of the image's history for which {@link #isInstall} holds, oldest first
 * @param architectures all CPU architectures for which the image is built, whether or not their
 *     configs were read; empty if unknown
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

  /** Creates a config whose CPU architectures are not known. */
  public ImageConfig(
      Map<String, Map<String, String>> envByArchitecture,
      List<String> entrypoint,
      List<String> cmd,
      List<String> installs) {
    this(envByArchitecture, entrypoint, cmd, installs, Set.of());
  }

  /** Creates a config that has only variables. */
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

  /** Returns whether a {@code created_by} line of the history may install Python packages. */
  public static boolean isInstall(String line) {
    return INSTALL.matcher(line).find();
  }
}
