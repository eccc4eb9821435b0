package io.gpuusher.core.workload.image;

import io.gpuusher.core.gpu.cuda.CudaArchs;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A file of an image that holds CUDA kernels.
 *
 * @param containers the number of its fat binaries, of which the compiler writes one for each
 *     source file
 * @param targets for each target, such as {@code sm_90a} or {@code compute_90}, how many fat
 *     binaries have code for it
 * @param cudaMajor the CUDA major version, or null if the file does not show it
 */
public record Library(
    String path, int containers, Map<String, Integer> targets, @Nullable Integer cudaMajor) {
  /** Sorts cubin targets before PTX targets, and each group from the oldest GPU to the newest. */
  public static final Comparator<String> TARGET_ORDER =
      Comparator.comparing((String target) -> target.startsWith("compute_"))
          .thenComparingInt(target -> Integer.parseInt(target.replaceAll("\\D", "")))
          .thenComparing(Comparator.naturalOrder());

  public Library {
    targets = Map.copyOf(targets);
  }

  /**
   * Returns the targets that more than half of the fat binaries have, since a few special kernels
   * do not make a GPU usable. If no target is that common, returns all targets.
   */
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
