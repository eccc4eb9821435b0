package io.gpuusher.core.workload.image;

import io.gpuusher.core.gpu.cuda.CudaArchs;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A file that holds kernels.
 *
 * @param containers one for each source file that was compiled
 * @param targets how many of the containers hold each, named as {@code sm_90a} or {@code
 *     compute_90}
 * @param cudaMajor null when the file does not tell
 */
public record Library(
    String path, int containers, Map<String, Integer> targets, @Nullable Integer cudaMajor) {
  /** Cubins before PTX, and each from the oldest GPU on. */
  public static final Comparator<String> TARGET_ORDER =
      Comparator.comparing((String target) -> target.startsWith("compute_"))
          .thenComparingInt(target -> Integer.parseInt(target.replaceAll("\\D", "")))
          .thenComparing(Comparator.naturalOrder());

  public Library {
    targets = Map.copyOf(targets);
  }

  /** What most containers hold. Where each is built for a GPU of its own, that is all of them. */
  public List<String> cudaArchs() {
    List<String> all = targets.keySet().stream().sorted(TARGET_ORDER).toList();
    List<String> most =
        all.stream().filter(target -> 2L * targets.getOrDefault(target, 0) > containers).toList();
    return most.isEmpty() ? all : most;
  }

  public CudaArchs kernels() {
    return CudaArchs.parse(String.join(";", cudaArchs()));
  }

  public Role role() {
    return Role.of(path);
  }

  public Library at(String other) {
    return new Library(other, containers, targets, cudaMajor);
  }
}
