package io.gpuusher.core.workload.command;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.gpu.cuda.Version;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A Python package that a command installs.
 *
 * @param name the name in lower case, or empty for a requirements file, which may replace any
 *     package
 * @param version the version, or null unless it is pinned
 * @param cuda the CUDA version of the build, if the version, an extra or the package index shows it
 * @param replaces whether an already installed build is replaced, because the install is pinned, an
 *     upgrade or forced
 * @param certain whether the command is sure to run
 */
public record Install(
    String name,
    @Nullable Version version,
    @Nullable Version cuda,
    boolean replaces,
    boolean certain) {
  /** The packages that ship their own CUDA kernels. */
  private static final Set<String> PACKAGES =
      Set.of("torch", "vllm", "sglang", "tensorflow", "jax");

  private static final Pattern INSTALLER = Pattern.compile("pip[\\d.]{0,8}|conda|mamba|micromamba");
  private static final Pattern REQUIREMENT =
      Pattern.compile("(?:py)?([a-z]{1,16})(?:\\[([\\w,-]{1,64})])?(?:(==?|~=|[<>]=?)(.{1,64}))?");
  private static final Pattern RELEASE = Pattern.compile("\\d{1,4}\\.\\d{1,4}");
  private static final Pattern BUILD =
      Pattern.compile(
          "(?:\\+|/whl/(?:nightly/)?)cu(\\d\\d)(\\d)(?!\\d)|^pytorch-cuda=(\\d\\d)\\.(\\d)|cuda(\\d\\d)()");
  private static final Pattern NO_CUDA =
      Pattern.compile("(?:\\+|/whl/(?:nightly/)?)(?:cpu|rocm|xpu)|^cpuonly$");

  static List<Install> in(List<String> command, boolean certain) {
    if (!INSTALLER.matcher(command.get(0)).matches() || !command.contains("install")) {
      return List.of();
    }
    boolean forced =
        command.stream().anyMatch(Set.of("-U", "--upgrade", "--force-reinstall")::contains);
    // A build for other hardware, a nightly build or a build from an unknown index is not in our
    // table.
    boolean foreign =
        command.stream()
            .anyMatch(
                word ->
                    NO_CUDA.matcher(word).find()
                        || (word.contains("/whl/") && word.contains(Variables.UNKNOWN))
                        || word.contains("/nightly"));
    boolean onlyIndex =
        command.stream()
            .anyMatch(
                word ->
                    word.equals("-i")
                        || word.startsWith("--index-url")
                        || word.startsWith("pytorch-cuda="));
    Optional<Version> index =
        command.stream()
            .filter(word -> word.contains("/whl/") || word.startsWith("pytorch-cuda="))
            .flatMap(word -> cudaIn(word).stream())
            .findFirst();
    List<Install> installs = new ArrayList<>();
    for (String word : command) {
      Matcher match = REQUIREMENT.matcher(word.toLowerCase(Locale.ROOT));
      if (word.equals("-r") || word.startsWith("--requirement")) {
        installs.add(new Install("", null, null, false, certain));
      } else if (match.matches() && PACKAGES.contains(match.group(1))) {
        Matcher release = RELEASE.matcher(requireNonNullElse(match.group(4), ""));
        boolean pinned =
            match.group(3) != null && match.group(3).startsWith("=") && release.lookingAt();
        // With an extra index beside PyPI, pip takes the newest version from either. So the index
        // shows the CUDA version only if it is the only index or the version is pinned.
        Optional<Version> cuda =
            cudaIn(word)
                .or(
                    () ->
                        index.filter(
                            it -> match.group(1).equals("torch") && (pinned || onlyIndex)));
        installs.add(
            new Install(
                match.group(1),
                pinned && !foreign ? Version.parse(release.group()).orElse(null) : null,
                foreign ? null : cuda.orElse(null),
                forced || foreign || match.group(3) != null,
                certain));
      }
    }
    return installs;
  }

  private static Optional<Version> cudaIn(String word) {
    Matcher match = BUILD.matcher(word);
    if (!match.find()) {
      return Optional.empty();
    }
    int major = match.group(1) != null ? 1 : match.group(3) != null ? 3 : 5;
    return Version.cuda(match.group(major) + ".0" + match.group(major + 1));
  }
}
