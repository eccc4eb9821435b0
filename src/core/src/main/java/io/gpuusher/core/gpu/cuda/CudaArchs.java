package io.gpuusher.core.gpu.cuda;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The GPU architectures for which an image has kernels, parsed from a list as PyTorch, CMake or
 * nvcc write it.
 */
public final class CudaArchs {
  private static final Set<String> NO_TARGET =
      Set.of("", "native", "all", "all-major", "off", "auto", "common");
  private static final String FORMS =
      "expected a list such as 7.5;8.0;9.0+PTX, 80-real;90a or Ampere";
  private static final Pattern SEPARATOR = Pattern.compile("[;,\\s]+");
  private static final Pattern SPACED_JOINT = Pattern.compile("\\s*+([+-])\\s*|\\s+");
  private static final Pattern ITEM =
      Pattern.compile("(sm_|compute_)?([\\d.]+)([af])?(\\+ptx|-real|-virtual)?");
  private static final SortedMap<String, String> FAMILIES =
      new TreeMap<>(
          Map.ofEntries(
              Map.entry("kepler", "3.5+ptx"),
              Map.entry("kepler+tesla", "3.7"),
              Map.entry("maxwell", "5.0;5.2+ptx"),
              Map.entry("maxwell+tegra", "5.3"),
              Map.entry("pascal", "6.0;6.1+ptx"),
              Map.entry("volta", "7.0+ptx"),
              Map.entry("volta+tegra", "7.2"),
              Map.entry("turing", "7.5+ptx"),
              Map.entry("ampere", "8.0;8.6+ptx"),
              Map.entry("ampere+tegra", "8.7"),
              Map.entry("ada", "8.9+ptx"),
              Map.entry("hopper", "9.0+ptx"),
              Map.entry("blackwell", "10.0;10.3;12.0;12.1+ptx"),
              Map.entry("blackwell+tegra", "11.0"),
              Map.entry("rubin", "10.7+ptx")));

  private final Set<KernelImage> images;
  private final String text;

  private CudaArchs(Set<KernelImage> images, String text) {
    this.images = Set.copyOf(images);
    this.text = text;
  }

  /**
   * Parses a list, or throws {@link IllegalArgumentException} with the item at fault and the
   * accepted forms.
   */
  public static CudaArchs parse(String list) {
    String joined =
        SPACED_JOINT
            .matcher(list.toLowerCase(Locale.ROOT))
            .replaceAll(found -> requireNonNullElse(found.group(1), " "));
    List<String> items =
        SEPARATOR.splitAsStream(joined).filter(item -> !item.isEmpty()).distinct().toList();
    if (items.isEmpty()) {
      throw new IllegalArgumentException(FORMS);
    }
    Set<KernelImage> images = new HashSet<>();
    items.stream()
        .flatMap(item -> SEPARATOR.splitAsStream(FAMILIES.getOrDefault(item, item)))
        .forEach(item -> add(item, images));
    return new CudaArchs(images, String.join(";", items).replace("+ptx", "+PTX"));
  }

  /**
   * Returns whether a build variable, such as {@code native}, leaves the choice to the compiler and
   * so names no architecture.
   */
  public static boolean namesNothing(String list) {
    return NO_TARGET.contains(Text.fold(list));
  }

  private static void add(String item, Set<KernelImage> images) {
    Matcher match = ITEM.matcher(item);
    Capability target =
        (match.matches() ? Capability.parse(match.group(2)) : Optional.<Capability>empty())
            .orElseThrow(() -> unreadable(item));
    KernelImage.Scope scope =
        match.group(3) == null
            ? KernelImage.Scope.PLAIN
            : match.group(3).equals("a") ? KernelImage.Scope.EXACT : KernelImage.Scope.FAMILY;
    String prefix = requireNonNullElse(match.group(1), "");
    String suffix = requireNonNullElse(match.group(4), "");
    boolean ptxOnly = prefix.equals("compute_") || suffix.equals("-virtual");
    // In CMake a bare 86 means a cubin and PTX, while in PyTorch 8.6 means only the cubin.
    boolean cmake =
        prefix.isEmpty()
            && suffix.isEmpty()
            && match.group(2).equals("" + target.major() + target.minor());
    if (!ptxOnly) {
      images.add(new KernelImage(target, scope, false));
    }
    if (ptxOnly || cmake || suffix.equals("+ptx")) {
      images.add(new KernelImage(target, scope, true));
    }
  }

  private static IllegalArgumentException unreadable(String item) {
    String hint =
        Character.isLetter(item.charAt(0)) && !item.contains("_")
            ? Spelling.hint(item, FAMILIES.keySet())
            : "";
    return new IllegalArgumentException(Text.quote(item) + " is no architecture; " + FORMS + hint);
  }

  public boolean runOn(Capability gpu) {
    return images.stream().anyMatch(image -> image.runsOn(gpu));
  }

  /**
   * Returns whether the GPU can run the image only by compiling its PTX. A list with a single cubin
   * is taken as a minimum, not as the whole build, and gives false.
   */
  public boolean onlyPtxFor(Capability gpu) {
    List<KernelImage> cubins = images.stream().filter(image -> !image.ptx()).toList();
    return cubins.size() > 1 && runOn(gpu) && cubins.stream().noneMatch(image -> image.runsOn(gpu));
  }

  public boolean allNewerThan(Capability gpu) {
    return images.stream().noneMatch(image -> gpu.atLeast(image.target()));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CudaArchs archs && text.equals(archs.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  @Override
  public String toString() {
    return text;
  }

  /**
   * Returns whether the image has machine code for the GPU. Otherwise the driver must compile PTX,
   * which it cannot do for a newer toolkit's.
   */
  public boolean hasCubinFor(Capability gpu) {
    return images.stream().anyMatch(image -> !image.ptx() && image.runsOn(gpu));
  }
}
