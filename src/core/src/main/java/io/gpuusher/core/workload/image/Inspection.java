package io.gpuusher.core.workload.image;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What the libraries of an image say.
 *
 * @param deciding alternatives: the image fails only where all of them do
 * @param addOns those that neither decide nor belong to NVIDIA or to a compiler
 * @param compiles the image holds something that compiles kernels at run time
 */
public record Inspection(
    List<Library> libraries, List<Library> deciding, List<Library> addOns, boolean compiles) {
  public static Inspection of(List<Library> libraries) {
    Map<Role, List<Library>> byRole =
        libraries.stream().collect(Collectors.groupingBy(Library::role));
    List<Library> others = byRole.getOrDefault(Role.OTHER, List.of());
    List<Library> compiling = byRole.getOrDefault(Role.COMPILING_FRAMEWORK, List.of());
    List<Library> frameworks = byRole.getOrDefault(Role.FRAMEWORK, List.of());
    boolean compiles = !compiling.isEmpty() || byRole.containsKey(Role.COMPILER);
    if (!frameworks.isEmpty()) {
      List<Library> all = Stream.concat(frameworks.stream(), compiling.stream()).toList();
      return new Inspection(libraries, all, others, compiles);
    }
    return compiles
        ? new Inspection(libraries, List.of(), others, true)
        : new Inspection(libraries, others, List.of(), false);
  }

  /** Empty when no library decides. */
  public Optional<KernelLabel> result() {
    return deciding.stream()
        .map(library -> new KernelLabel(library.cudaArchs(), library.cudaMajor()))
        .reduce(KernelLabel::or);
  }
}
