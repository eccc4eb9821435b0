package io.gpuusher.core.workload.image;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The libraries with CUDA kernels that were found in an image, sorted by whether they restrict the
 * GPUs on which it runs.
 *
 * @param deciding the libraries that restrict the GPU. They are alternatives, so the image fails
 *     only on a GPU that none of them supports
 * @param addOns the libraries that are neither deciding nor part of NVIDIA's runtime or of a
 *     compiler
 * @param compiles whether the image has something that compiles kernels at run time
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

  /** Returns the kernels of the deciding libraries, or empty if there is no such library. */
  public Optional<KernelLabel> result() {
    return deciding.stream()
        .map(library -> new KernelLabel(library.cudaArchs(), library.cudaMajor()))
        .reduce(KernelLabel::or);
  }
}
